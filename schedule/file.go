package schedule

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

// Version is the version of the plan file that Write produces.
const Version = 1

// MaxFileSize is the size in bytes of the largest plan file that Read accepts.
const MaxFileSize = 2 << 30

const formatName = "wormplan"

// Write writes the plan as JSON, a transfer a line. Equal plans give equal bytes.
func (p *Plan) Write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 1<<16)
	fmt.Fprintf(out, "{\n\"format\": %q,\n\"version\": %d,\n", formatName, Version)
	for _, field := range []struct {
		name  string
		value any
	}{
		{"collective", p.Collective}, {"model", p.Model}, {"search", p.Search},
		{"bound", p.Bound}, {"network", p.Network},
	} {
		text, err := json.Marshal(field.value)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%q: %s,\n", field.name, text)
	}
	out.WriteString(`"steps": [`)
	var line []byte
	for s, step := range p.Steps {
		line = append(appendComma(line[:0], s), "\n["...)
		for i, t := range step {
			line = appendTransfer(append(appendComma(line, i), "\n "...), t)
		}
		out.Write(append(line, "\n]"...))
	}
	out.WriteString("\n]\n}\n")
	return out.Flush()
}

func appendComma(text []byte, index int) []byte {
	if index == 0 {
		return text
	}
	return append(text, ',')
}

func appendTransfer(text []byte, t Transfer) []byte {
	text = append(text, '[')
	for _, field := range [...]int32{t.Origin, t.Target, t.Chunk} {
		text = append(strconv.AppendInt(text, int64(field), 10), ',')
	}
	text = append(append(append(text, '"'), t.Op.String()...), `",[`...)
	for i, node := range t.Path {
		text = strconv.AppendInt(appendComma(text, i), int64(node), 10)
	}
	return append(text, "]]"...)
}

// Read parses a plan file. It checks the form only: the plan may still be invalid.
func Read(r io.Reader) (*Plan, error) {
	in, most := bufio.NewReaderSize(r, 1<<16), int64(MaxFileSize+1)
	// The start of a file that opens no JSON object is enough to say what is wrong.
	if start, err := in.Peek(in.Size()); err != nil && err != io.EOF {
		return nil, err
	} else if !bytes.Contains(start, []byte("{")) {
		most = int64(len(start))
	}
	text, err := io.ReadAll(io.LimitReader(in, most))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileSize {
		return nil, errTooLarge
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	var file struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		Spec
		Search Search `json:"search"`
		Bound  Bound  `json:"bound"`
		Steps  []Step `json:"steps"`
	}
	err = json.Unmarshal(text, &file)
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	var malformed *transferError
	// A field that is mistyped, or that follows a malformed transfer, stays empty.
	versionKnown := err == nil || file.Version != 0
	switch {
	case bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")):
		return nil, errors.New("the file is in UTF-16, and a plan file must be saved as UTF-8")
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("line %d: not a whole plan file: %w", lineAt(text, syntax.Offset), err)
	case file.Format != formatName:
		return nil, fmt.Errorf(`not a plan file: it lacks "format": %q`, formatName)
	case versionKnown && file.Version != Version:
		return nil, fmt.Errorf("the plan has format version %d, and this wormplan reads version %d", file.Version, Version)
	case errors.As(err, &mistyped):
		return nil, fmt.Errorf("line %d: %s cannot be a JSON %s", lineAt(text, mistyped.Offset), strings.TrimPrefix(mistyped.Field, "Spec."), mistyped.Value)
	case errors.As(err, &malformed):
		return nil, fmt.Errorf("line %d: %w", lineAt(text, malformed.offsetIn(text)), err)
	case err != nil:
		return nil, err
	}
	return &Plan{Spec: file.Spec, Steps: file.Steps, Bound: file.Bound, Search: file.Search}, nil
}

var errTooLarge = fmt.Errorf("a plan file may have at most %d GiB", MaxFileSize>>30)

// ReadFile parses the plan file at path, as Read does.
func ReadFile(path string) (*Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileSize {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	plan, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return plan, nil
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n"))
}
