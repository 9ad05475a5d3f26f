package view

import (
	"cmp"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/starter/internal/result"
)

// Diagnosis shows what doctor tried.
func (s *Stream) Diagnosis(checks []result.Check) {
	rows := make([][]line, len(checks))
	for i, check := range checks {
		rows[i] = []line{{good.of("ok")}, {bold.of(check.Name)}, {plain.of(check.Detail)}}
		if !check.OK {
			rows[i] = []line{{bad.of("failed")}, {bold.of(check.Name)}, {plain.of(cause(check.Error))}}
		}
	}
	for i, row := range table(rows) {
		s.print(append([]line{row}, indented(8, advice(checks[i].Error)...)...)...)
	}
}

// Faults lists the simulator's named faults.
func (s *Stream) Faults(faults []sim.Fault) {
	rows := [][]line{heading("NAME", "CLOUD", "WHAT HAPPENS")}
	for _, fault := range faults {
		rows = append(rows, []line{{bold.of(fault.Name)}, {plain.of(cmp.Or(fault.Cloud, "all"))}, {plain.of(fault.Summary)}})
	}
	s.print(table(rows)...)
}
