package script

import (
	"fmt"
	"reflect"

	"github.com/yuin/gopher-lua/ast"
)

// The compiler recurses through a script, and searches its constants one by one.
const (
	maxNesting   = 1000
	maxConstants = 10_000
)

// concatName is a global that no script can spell.
const concatName = "(concat)"

// preparer walks a parsed script. It measures it against the limits, and turns
// each .. into a call, because gopher-lua's own writes a number as Go does.
type preparer struct {
	constants map[string]bool
	tooDeep   bool
}

func prepare(statements []ast.Stmt) error {
	p := preparer{constants: map[string]bool{}}
	switch p.walk(reflect.ValueOf(statements), 0); {
	case p.tooDeep:
		return fmt.Errorf("script nests deeper than %d", maxNesting)
	case len(p.constants) > maxConstants:
		return fmt.Errorf("script has more than %d different names and constants", maxConstants)
	}
	return nil
}

// walk uses reflection since the tree has some forty kinds of node, and no visitor.
func (p *preparer) walk(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.String:
		p.constants[v.String()] = true
	case reflect.Pointer:
		p.walk(v.Elem(), depth)
	case reflect.Slice:
		for i := range v.Len() {
			p.walk(v.Index(i), depth)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			p.walk(field, depth)
		}
	case reflect.Interface:
		if p.tooDeep = p.tooDeep || depth > maxNesting; p.tooDeep {
			return
		}
		p.walk(v.Elem(), depth+1)
		if concat, ok := v.Interface().(*ast.StringConcatOpExpr); ok {
			v.Set(reflect.ValueOf(callOf(concat)))
		}
	}
}

// callOf makes one call of a chain such as a .. b .. c, whose end is a call already.
func callOf(concat *ast.StringConcatOpExpr) *ast.FuncCallExpr {
	const longestChain = 32 // each argument takes one of the compiler's 200 registers
	function := &ast.IdentExpr{ExprBase: concat.ExprBase, Value: concatName}
	call := &ast.FuncCallExpr{ExprBase: concat.ExprBase, Func: function, Args: []ast.Expr{concat.Lhs, concat.Rhs}, AdjustRet: true}
	switch last := concat.Rhs.(type) {
	case *ast.Comma3Expr:
		last.AdjustRet = true
	case *ast.FuncCallExpr:
		last.AdjustRet = true
		if name, ok := last.Func.(*ast.IdentExpr); ok && name.Value == concatName && len(last.Args) < longestChain {
			call.Args = append(call.Args[:1], last.Args...)
		}
	}
	return call
}
