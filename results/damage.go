package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// explainDamage says where data stops being a result file, in the file's own terms.
func explainDamage(data []byte, err error) error {
	lineAt := func(offset int64) int {
		return 1 + bytes.Count(data[:min(max(offset-1, 0), int64(len(data)))], []byte("\n"))
	}
	if bytes.TrimSpace(data)[0] != '{' {
		return errors.New("not a result file, which is a JSON object: --out or --format json writes one")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the file is damaged at line %d: %w", lineAt(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the file is damaged at line %d: it has %s where %s belongs", lineAt(wrong.Offset), wrong.Value, jsonName(wrong.Type))
	}
	return fmt.Errorf("the file is damaged: %w", err)
}

func jsonName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		return "an array"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

// validate refuses what a gate would misread. Its error follows the words "run N".
func (r *Run) validate() error {
	switch {
	case !slices.Contains(AllKinds, r.Kind):
		return fmt.Errorf("has the unknown kind %q", r.Kind)
	case !HasData(r) && r.Skipped == "" && r.Error == "":
		return fmt.Errorf("has no data of kind %q", r.Kind)
	}
	for kind, isSet := range r.objects() {
		if isSet && kind != r.Kind {
			return fmt.Errorf("has data of another kind than %q", r.Kind)
		}
	}
	if r.Conform != nil {
		for _, k := range r.Conform.Cases {
			if !slices.Contains(VerdictsByWeight, k.Verdict) {
				return fmt.Errorf("gives the case %q the unknown verdict %q", k.ID, k.Verdict)
			}
		}
	}
	if r.Scorecard != nil {
		return r.Scorecard.validate()
	}
	var ratios []*float64
	for _, p := range Points(r) {
		ratios = append(ratios, p.Measured, p.Predicted)
	}
	if r.Sizing != nil {
		for _, p := range r.Sizing.Points {
			ratios = append(ratios, p.HitRatio, p.Low, p.High)
		}
	}
	if l := r.Load; l != nil {
		ratios = append(ratios, l.HitRatio)
		for _, value := range []*float64{l.OpsPerSec, l.Latency.P50, l.Latency.P99} {
			if OrZero(value) < 0 {
				return fmt.Errorf("has a throughput or latency of %g", *value)
			}
		}
	}
	for _, ratio := range ratios {
		if OrZero(ratio) < 0 || OrZero(ratio) > 1 {
			return fmt.Errorf("has a hit ratio of %g, which is not from 0 to 1", *ratio)
		}
	}
	return nil
}

// OrZero reads a figure with no data as 0.
func OrZero[N int64 | float64](value *N) float64 {
	if value == nil {
		return 0
	}
	return float64(*value)
}
