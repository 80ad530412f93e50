// Package files reads users' text files and replaces output files atomically.
package files

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxText is the size in bytes of the largest file that ReadText accepts.
const MaxText = 256 << 20

// ReadText returns the text of a file as UTF-8, heeding a byte order mark.
// The path "-" stands for standard input.
func ReadText(path string) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxText+1))
	if len(text) > MaxText {
		return "", fmt.Errorf("%s: an input file may have at most %d MiB", path, MaxText>>20)
	}
	return string(text), err
}

// Write replaces the file at path with what produce writes, creating its folder
// if need be. If anything fails, the old file stays whole.
func Write(path string, produce func(io.Writer) error) error {
	var content bytes.Buffer
	if err := produce(&content); err != nil {
		return err
	}
	if err := replace(path, content.Bytes()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func replace(path string, content []byte) error {
	mode := os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return os.WriteFile(path, content, mode) // a device or a pipe cannot be swapped
		}
		mode = info.Mode().Perm()
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if target, err := os.Readlink(path); err == nil {
		return fmt.Errorf("it is a symbolic link to %s, which does not exist", target)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, content, mode)
}
