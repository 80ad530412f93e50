package units

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "8": 8, "8B": 8, " 4 KiB ": 4096, "4k": 4096, "4kB": 4000, "1.5MiB": 3 << 19, "1gib": 1 << 30} {
		got, err := ParseBytes(text)
		require.NoError(t, err)
		require.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{
		"4 parsecs": `unknown unit "parsecs"`, "-1": "not a size", "": "not a size", "1.5": "whole number", "9999GiB": "limit of 1024 GiB",
	} {
		_, err := ParseBytes(text)
		require.ErrorContains(t, err, want)
	}
}

func TestFormatBytes(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1024: "1 KiB", 1536: "1.5 KiB", 16 << 20: "16 MiB"} {
		require.Equal(t, want, FormatBytes(bytes))
	}
}
