package workloads

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestSmoke(t *testing.T) {
	for _, name := range Presets() {
		w, err := Load(name, Overrides{Requests: 20000, Keys: 5000, ValueSize: 5})
		if err != nil {
			t.Fatal(err)
		}
		s, n := w.Stream(1), 0
		for batch := make([]Request, 100); ; {
			k, err := s.Read(batch)
			if n += k; errors.Is(err, io.EOF) {
				break
			}
		}
		c := w.Generator(1, 0, 1).Next()
		fmt.Printf("%s %d %d %q %q\n", name, n, s.Summary().Keys, w.Encoder("p:").Append(nil, c), w.Encoder("p:").Args(w.Encoder("p:").Fill(c)))
	}
}
