package cloudsyaml

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/spec"
)

func TestOrigin(t *testing.T) {
	for entry, want := range map[Entry]spec.Cloud{
		{Auth: Auth{URL: "https://KZ.infra.mail.ru:35357/v3/"}}:              spec.VKCS,
		{Auth: Auth{URL: "https://iam.eu-de.otc.t-systems.com/v3"}}:          spec.OTC,
		{Auth: Auth{URL: "https://iam.myhuaweicloud.com"}, Profile: "otc"}:   spec.Huawei,
		{Auth: Auth{URL: "https://infra.mail.ru.example/v3", Password: "p"}}: Elsewhere,
		{Auth: Auth{URL: "https://example/infra.mail.ru"}}:                   Elsewhere,
		{Auth: Auth{Password: "p"}, Profile: "otc"}:                          spec.OTC,
		{Auth: Auth{Password: "p"}, OldProfile: "ovh"}:                       Elsewhere,
		{Auth: Auth{Password: "p"}}:                                          spec.VKCS,
		{Auth: Auth{Token: "t", UserDomainName: "users"}}:                    spec.VKCS,
		{Auth: Auth{Password: "p", DomainName: "OTC0001"}}:                   "",
		{Auth: Auth{Password: "p", AccessKey: "ak"}}:                         "",
		{Auth: Auth{Token: "t"}}:                                             "",
	} {
		assert.Equal(t, want, entry.Origin(), "%+v", entry)
	}
}
