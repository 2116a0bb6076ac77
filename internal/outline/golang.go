package outline

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

func parseGo(f *File, src []byte) {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", src, parser.SkipObjectResolution)
	if err != nil {
		f.Unsure = true
		return
	}
	file := fset.File(tree.FileStart)
	add := func(name *ast.Ident, kind string, node ast.Node) {
		head, _, _ := strings.Cut(string(src[file.Offset(node.Pos()):min(file.Offset(node.End()), file.Offset(node.Pos())+200)]), "\n")
		f.Symbols = append(f.Symbols, Symbol{
			Name: name.Name, Kind: kind, Signature: strings.TrimSuffix(head, " {"),
			Line: file.PositionFor(node.Pos(), false).Line, EndLine: file.PositionFor(node.End(), false).Line,
		})
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv != nil {
				add(decl.Name, "method", decl)
			} else {
				add(decl.Name, "function", decl)
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.ImportSpec:
					f.Imports = append(f.Imports, strings.Trim(spec.Path.Value, "\"`"))
				case *ast.TypeSpec:
					add(spec.Name, "type", spec)
				case *ast.ValueSpec:
					add(spec.Names[0], decl.Tok.String(), spec)
				}
			}
		}
	}
}
