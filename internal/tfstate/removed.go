package tfstate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

const removedHeading = `# Terraform forgets these resources, and destroys nothing. Put this file in the root module, and delete
# the resource blocks that it names. Apply only a plan that ends in "0 to destroy".
`

// Removed returns the blocks with which Terraform lets go of what Convert has taken over, or nil if that is nothing.
// A block cannot name one instance, so it warns of each among all that would be forgotten along with the others.
func Removed(clusters []*Cluster, all []*Resource) (_ []byte, warnings []string) {
	imported, blocks := map[*Resource]bool{}, map[string][]*Resource{}
	for _, c := range clusters {
		for _, r := range c.imported {
			imported[r] = true
		}
	}
	var order []string
	for _, r := range all {
		address := string(hclwrite.TokensForTraversal(r.block).Bytes())
		if blocks[address] == nil {
			order = append(order, address)
		}
		blocks[address] = append(blocks[address], r)
	}
	severalStates := slices.ContainsFunc(all, func(r *Resource) bool { return r.State != all[0].State })

	var text strings.Builder
	for _, address := range order {
		instances := blocks[address]
		if !slices.ContainsFunc(instances, func(r *Resource) bool { return imported[r] }) {
			continue
		}
		text.WriteString("\n")
		var states []string
		for _, r := range instances {
			states = append(states, strconv.Quote(r.State))
			if !imported[r] {
				warning := fmt.Sprintf("%s was not imported, yet removed.tf makes Terraform forget it too, "+
					"along with the other instances of its block", r)
				warnings = append(warnings, warning)
				text.WriteString(Comment("warning: " + warning))
			}
		}
		if severalStates {
			text.WriteString(Comment("In " + strings.Join(slices.Compact(states), ", ")))
		}
		file := hclwrite.NewEmptyFile()
		block := file.Body().AppendNewBlock("removed", nil).Body()
		block.SetAttributeTraversal("from", instances[0].block)
		block.AppendNewBlock("lifecycle", nil).Body().SetAttributeValue("destroy", cty.False)
		text.Write(file.Bytes())
	}
	if text.Len() == 0 {
		return nil, nil
	}
	return []byte(removedHeading + text.String()), warnings
}

// Comment makes one line of comment, for HCL or YAML, of any text.
func Comment(text string) string {
	return "# " + strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return ' '
		}
		return r
	}, text) + "\n"
}
