package suite

import "testing"

func TestATransactionIsShortenedAtBothEnds(t *testing.T) {
	steps := parse(t, "MULTI\n@2 MULTI\n@2 EXEC\nINCR $a\nEXEC\nGET $a => nil").Steps
	left := withoutStep(steps, 0)
	if len(left) != 4 || !sends(left[1], "EXEC") || !sends(left[3], "GET") || len(withoutStep(steps, 3)) != 5 {
		t.Errorf("without the first MULTI there is %+v", left)
	}
}
