package rdb

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

func TestADamagedPayloadIsRefused(t *testing.T) {
	payload := Encode([]byte("value"))
	for i := range payload {
		damaged := bytes.Clone(payload)
		damaged[i] ^= 0x10
		if text, err := Decode(damaged); !errors.Is(err, ErrChecksum) {
			t.Errorf("with byte %d changed, Decode = %q, %v", i, text, err)
		}
	}
}

// Any text survives a round trip, and as a payload's body it causes no panic.
func FuzzPayload(f *testing.F) {
	for _, seed := range []string{
		"", "-128", "128", "-32769", "2147483648", "007", strings.Repeat("x", 63), strings.Repeat("x", 64), strings.Repeat("x", 1<<14),
		"\x00\xc3\x09\x2d\x01aa\xe0\x20\x00\x01aa", "\x00\xc3\x02\x05\x20\x00", "\x00\x81\xff\xff\xff\xff\xff\xff\xff\xff", "\x00\xc2\x01",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if got, err := Decode(Encode(text)); err != nil || !bytes.Equal(got, text) {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
		if _, err := Decode(append(bytes.Clone(text), make([]byte, footerBytes)...)); err != nil && !errors.Is(err, ErrFormat) {
			t.Errorf("%q without a checksum: %v", text, err)
		}
	})
}
