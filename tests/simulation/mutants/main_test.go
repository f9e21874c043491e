package main

import "testing"

func TestEveryMutantStillApplies(t *testing.T) {
	t.Chdir("../../..")
	for _, m := range mutants() {
		if _, err := m.source(); err != nil {
			t.Errorf("%s: %v", m.bug, err)
		}
	}
}
