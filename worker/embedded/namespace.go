package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence"
	"go.temporal.io/server/common/persistence/serialization"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/resolver"
	schema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/slipway/slipway/record"
)

const (
	namespace = "default"
	retention = 7 * 24 * time.Hour
	// keywordColumns is how many keyword attributes a SQL database holds.
	keywordColumns = 10
)

// setUpNamespace makes sure of the namespace and its search attributes. It writes to the
// database before the server starts, which would take seconds to notice a change.
func setUpNamespace(store *config.SQL) (err error) {
	ns, err := schema.NewNamespaceConfig(clusterName, namespace, false, nil)
	if err != nil {
		return err
	}
	ns.Detail.Config.Retention = durationpb.New(retention)
	if err := schema.CreateNamespaces(store, ns); err != nil {
		return err
	}

	db, err := sql.NewSQLDB(sqlplugin.DbKindUnknown, store, resolver.NewNoopResolver(), log.NewNoopLogger(),
		metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	rows, err := db.SelectFromNamespace(context.Background(), sqlplugin.NamespaceFilter{Name: new(namespace)})
	if err != nil {
		return err
	}
	row, serializer := rows[0], serialization.NewSerializer()
	detail, err := serializer.NamespaceDetailFromBlob(persistence.NewDataBlob(row.Data, row.DataEncoding))
	if err != nil {
		return err
	}
	aliases := withSearchAttributes(detail.GetConfig().GetCustomSearchAttributeAliases())
	if maps.Equal(aliases, detail.Config.CustomSearchAttributeAliases) {
		return nil
	}
	detail.Config.CustomSearchAttributeAliases = aliases
	blob, err := serializer.NamespaceDetailToBlob(detail)
	if err != nil {
		return err
	}
	row.Data = blob.GetData()
	_, err = db.UpdateNamespace(context.Background(), &row)
	return err
}

// withSearchAttributes gives each attribute that lacks one a free column, while there are any.
func withSearchAttributes(byColumn map[string]string) map[string]string {
	missing := []string{record.AttributeState, record.AttributeCloud, record.AttributeRegion, record.AttributeAccount}
	aliases := map[string]string{}
	for column, name := range byColumn {
		aliases[column] = name
		missing = slices.DeleteFunc(missing, func(attribute string) bool { return attribute == name })
	}
	for n := 1; n <= keywordColumns && len(missing) > 0; n++ {
		if column := fmt.Sprintf("Keyword%02d", n); aliases[column] == "" {
			aliases[column], missing = missing[0], missing[1:]
		}
	}
	return aliases
}
