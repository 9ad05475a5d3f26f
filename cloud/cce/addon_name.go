package cce

import (
	"cmp"
	"strings"

	"github.com/slipway/slipway/cloud/internal/adapt"
)

// An addon goes by its template's name. A cluster may have several ingress controllers, each
// with a class of its own, and those go by nginx-ingress-CLASS, as their pods are labelled.
const (
	ingress         = "nginx-ingress"
	defaultClass    = "nginx"
	keyIngressClass = "ingressClass"
)

func templateOf(name string) (template, class string) {
	if class, ok := strings.CutPrefix(name, ingress+"-"); ok {
		return ingress, class
	}
	return name, ""
}

func classIn(values map[string]any) string {
	class, _ := section(values, "custom")[keyIngressClass].(string)
	return cmp.Or(class, defaultClass)
}

// nameOf gives the plain name, where the spec uses it, to the controller of its class or else to the only one.
func (p *provider) nameOf(addon wireAddon, all []wireAddon) string {
	if addon.Spec.Template != ingress {
		return addon.Spec.Template
	}
	controllers := 0
	for _, other := range all {
		if other.Spec.Template == ingress {
			controllers++
		}
	}
	class, plain := classIn(addon.Spec.Values), adapt.DeclaredAddon(p.cluster.Spec, ingress)
	long := ingress + "-" + class
	switch {
	case adapt.DeclaredAddon(p.cluster.Spec, long).Name != "":
		return long
	case class == classIn(plain.Values), plain.Name != "" && controllers == 1:
		return ingress
	}
	return long
}
