package main

import (
	"errors"
	"io"
	"syscall"
)

// A lastingWriter is standard output. It never fails, so that a command still
// finishes its files when nobody reads on. It keeps the first error for the end.
type lastingWriter struct {
	to  io.Writer
	err error
}

func (w *lastingWriter) Write(text []byte) (int, error) {
	if w.err == nil {
		_, w.err = w.to.Write(text)
	}
	return len(text), nil
}

// failure returns the error that lost some output. A reader that has seen
// enough, such as head, is no failure.
func (w *lastingWriter) failure() error {
	if errors.Is(w.err, syscall.EPIPE) {
		return nil
	}
	return w.err
}
