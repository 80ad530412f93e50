package rewrite

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wormplan/wormplan/pattern"
	"github.com/wormplan/wormplan/schedule"
)

// Limits on a program.
const (
	MaxStages = 32
	MaxSource = 1 << 16 // bytes
)

// A SyntaxError points at the place where a program goes wrong.
type SyntaxError struct {
	// Line and Column count from 1.
	Line, Column int
	// Text is the whole line.
	Text    string
	Problem string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%d:%d: %s\n  %s\n  %*s", e.Line, e.Column, e.Problem, strings.ReplaceAll(e.Text, "\t", " "), e.Column, "^")
}

// Parse reads stages and declarations, each ended by a semicolon or a line:
//
//	operator matmul associative distributes over + cost 8
//	function normalise cost 20
//	scan(matmul) ; reduce(+) ; map(normalise) ; broadcast  # a comment
//
// Letter case does not matter. A mistake in the text is a [*SyntaxError].
func Parse(source string) (Program, error) {
	if len(source) > MaxSource {
		return nil, fmt.Errorf("a program may have at most %d KiB", MaxSource>>10)
	}
	p := parser{operators: Builtins(), functions: map[string]*Function{}}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source), "\n") {
		p.line, p.text = i+1, line
		code, _, _ := strings.Cut(line, "#")
		p.tokens = nil
		for _, span := range tokenPattern.FindAllStringIndex(code, -1) {
			p.tokens = append(p.tokens, token{strings.ToLower(code[span[0]:span[1]]), span[0]})
		}
		p.tokens = append(p.tokens, token{"", len(strings.TrimRight(code, " \t"))})
		for p.peek().text != "" {
			if err := p.statement(); err != nil {
				return nil, err
			}
		}
	}
	if len(p.program) == 0 {
		return nil, fmt.Errorf(`the program has no stage: try "scan(+) ; reduce(+) ; broadcast"`)
	}
	return p.program, nil
}

var tokenPattern = regexp.MustCompile(`[();]|[^();,\s\p{Z}]+`)

var operatorAliases = map[string]string{"sum": "+", "prod": "*", "&": "and", "|": "or", "^": "xor"}

// A token with no text ends the line.
type token struct {
	text   string
	offset int
}

type parser struct {
	line      int
	text      string
	tokens    []token
	operators []*Operator
	functions map[string]*Function
	program   Program
	holding   data
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.text != "" {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(text string) bool { return p.peek().text == text && p.next().text == text }

func (p *parser) atEnd() bool { return p.peek().text == "" || p.peek().text == ";" }

func (p *parser) errorAt(t token, format string, args ...any) error {
	return &SyntaxError{p.line, utf8.RuneCountInString(p.text[:t.offset]) + 1, p.text, fmt.Sprintf(format, args...)}
}

func (p *parser) name(what string) (token, error) {
	t := p.next()
	if strings.Contains("();", t.text) {
		return t, p.errorAt(t, "the name of %s is missing", what)
	}
	return t, nil
}

func (p *parser) statement() (err error) {
	switch {
	case p.accept(";"):
		return nil
	case p.accept("operator"):
		err = p.declareOperator()
	case p.accept("function"):
		err = p.declareFunction()
	default:
		err = p.stage()
	}
	if err == nil && !p.atEnd() {
		return p.errorAt(p.peek(), `expected ";" before %q`, p.peek().text)
	}
	return err
}

func (p *parser) stage() error {
	head := p.next()
	stage := Stage{Kind: schedule.Kind(head.text)}
	if stage.Kind != Map && stage.Kind != Local {
		kind, err := pattern.ParseKind(strings.Replace(head.text, "bcast", "broadcast", 1))
		if err != nil || kind == schedule.Traffic || kind == schedule.Barrier {
			return p.errorAt(head, "unknown stage %q: choose from broadcast, scatter, gather, allgather, alltoall, reduce, reduce-scatter, allreduce, scan, map, local", head.text)
		}
		stage.Kind = kind
	}
	if err := p.argument(&stage); err != nil {
		return err
	}
	if p.holding.rootOnly && stage.needsEveryRank() {
		return p.errorAt(head, "%s needs data on every rank, but only the root holds any here: broadcast or scatter it first", stage.Kind)
	}
	if len(p.program) == MaxStages {
		return p.errorAt(head, "a program may have at most %d stages", MaxStages)
	}
	p.program, p.holding = append(p.program, stage), stage.after(p.holding, 1)
	return nil
}

func (p *parser) argument(stage *Stage) (err error) {
	open := p.peek()
	if stage.communicates() && !stage.Kind.Combines() {
		if p.accept("(") && !p.accept(")") {
			return p.errorAt(open, "%s takes no argument", stage.Kind)
		}
		return nil
	}
	switch opened := p.accept("("); {
	case !opened && stage.communicates():
		return p.errorAt(open, "%s needs an operator, as in %[1]s(+)", stage.Kind)
	case !opened:
		return p.errorAt(open, "%s needs the name of a function, as in %[1]s(f)", stage.Kind)
	case stage.communicates():
		stage.Op, err = p.operator()
	default:
		stage.Function, err = p.function()
	}
	if err == nil && !p.accept(")") {
		return p.errorAt(p.peek(), `expected ")"`)
	}
	return err
}

func (p *parser) findOperator(name string) *Operator {
	for _, op := range p.operators {
		if op.Name == name || op.Name == operatorAliases[name] {
			return op
		}
	}
	return nil
}

func (p *parser) operator() (*Operator, error) {
	t, err := p.name("an operator")
	if err != nil {
		return nil, err
	}
	if op := p.findOperator(t.text); op != nil {
		return op, nil
	}
	var names []string
	for _, op := range p.operators {
		names = append(names, op.Name)
	}
	return nil, p.errorAt(t, `unknown operator %q: choose from %s, or declare it first, as in "operator %[1]s associative"`, t.text, strings.Join(names, " "))
}

// function needs no declaration, since no rule depends on what a function does.
func (p *parser) function() (*Function, error) {
	t, err := p.name("a function")
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc([]*Function{pair, triple, firstOfPair, firstOfTriple}, func(f *Function) bool { return f.Name == t.text }) {
		return nil, p.errorAt(t, "the rules use the name %q: choose another", t.text)
	}
	if p.functions[t.text] == nil {
		p.functions[t.text] = &Function{Name: t.text, Cost: 1, Growth: 1}
	}
	return p.functions[t.text], nil
}

func (p *parser) declareFunction() error {
	f, err := p.function()
	if err == nil && p.accept("cost") {
		f.Cost, err = p.cost()
	}
	return err
}

func (p *parser) declareOperator() error {
	t, err := p.name("an operator")
	if err != nil {
		return err
	}
	if p.findOperator(t.text) != nil {
		return p.errorAt(t, "the operator %q exists already", t.text)
	}
	if strings.Contains(t.text, "[") {
		return p.errorAt(t, `an operator's name cannot hold "["`)
	}
	op := &Operator{Name: t.text, Cost: 1}
	p.operators = append(p.operators, op)
	for err == nil && !p.atEnd() {
		switch word := p.next(); word.text {
		case "associative":
			op.Associative = true
		case "commutative":
			op.Commutative = true
		case "cost":
			op.Cost, err = p.cost()
		case "distributes":
			p.accept("over")
			var other *Operator
			if other, err = p.operator(); err == nil {
				op.Over = append(op.Over, other.Name)
			}
		default:
			err = p.errorAt(word, `unknown property %q: choose from "associative", "commutative", "distributes over OPERATOR" and "cost NUMBER"`, word.text)
		}
	}
	return err
}

func (p *parser) cost() (float64, error) {
	t := p.next()
	value, err := strconv.ParseFloat(t.text, 64)
	if err != nil || !(0 <= value && value <= 1e12) {
		return 0, p.errorAt(t, "a cost is a number from 0 to 1e12, not %q", t.text)
	}
	return value, nil
}
