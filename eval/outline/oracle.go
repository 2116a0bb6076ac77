package main

import (
	"context"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/bash"
	"github.com/smacker/go-tree-sitter/c"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/csharp"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/kotlin"
	markdown "github.com/smacker/go-tree-sitter/markdown/tree-sitter-markdown"
	"github.com/smacker/go-tree-sitter/php"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/ruby"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/swift"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// A definition is a function, type, module or heading that tree-sitter found.
type definition struct {
	name          string
	line, endLine int // line is that of the name
}

const (
	scriptQuery = `
		[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)
		 (class_declaration name: (_) @name) (method_definition name: (_) @name)
		 (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function) (class)])
		 (pair key: (_) @name value: [(arrow_function) (function_expression) (generator_function) (class)])
		 (assignment_expression left: [(identifier) @name (member_expression property: (_) @name)]
		   right: [(arrow_function) (function_expression) (generator_function) (class)])] @def`
	typescriptQuery = scriptQuery + `
		[(abstract_class_declaration name: (_) @name) (interface_declaration name: (_) @name)
		 (type_alias_declaration name: (_) @name) (enum_declaration name: (_) @name)
		 (internal_module name: (_) @name) (module name: (_) @name) (function_signature name: (_) @name)
		 (method_signature name: (_) @name) (abstract_method_signature name: (_) @name)
		 (public_field_definition name: (_) @name value: [(arrow_function) (function_expression)])] @def`
	cQuery = `
		[(function_definition declarator: (_) @declarator) (declaration declarator: (_) @prototype)
		 (type_definition declarator: (_) @declarator) (preproc_function_def name: (_) @name)
		 (struct_specifier name: (_) @declarator body: (_)) (union_specifier name: (_) @declarator body: (_))
		 (enum_specifier name: (_) @declarator body: (_))] @def`
)

// grammar returns a language's parser, and the query that says what counts as a definition in it.
func grammar(language, path string) (*sitter.Language, string) {
	switch language {
	case "go":
		return golang.GetLanguage(), named("function_declaration method_declaration type_spec type_alias method_elem")
	case "python":
		return python.GetLanguage(), named("function_definition class_definition")
	case "javascript":
		return javascript.GetLanguage(), scriptQuery + `(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @def`
	case "typescript":
		if strings.HasSuffix(path, ".tsx") {
			return tsx.GetLanguage(), typescriptQuery
		}
		return typescript.GetLanguage(), typescriptQuery
	case "rust":
		return rust.GetLanguage(), named("function_item function_signature_item struct_item enum_item union_item trait_item type_item associated_type macro_definition") +
			`(mod_item name: (_) @name body: (_)) @def (impl_item type: (_) @declarator) @def`
	case "java":
		return java.GetLanguage(), named("class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration annotation_type_element_declaration method_declaration constructor_declaration")
	case "c":
		return c.GetLanguage(), cQuery
	case "cpp":
		return cpp.GetLanguage(), cQuery + named("namespace_definition alias_declaration") +
			`(class_specifier name: (_) @declarator body: (_)) @def (field_declaration declarator: (_) @prototype) @def`
	case "csharp":
		return csharp.GetLanguage(), named("namespace_declaration class_declaration struct_declaration interface_declaration enum_declaration record_declaration delegate_declaration method_declaration constructor_declaration destructor_declaration property_declaration local_function_statement")
	case "ruby":
		return ruby.GetLanguage(), named("method singleton_method") + `[(class name: (_) @declarator) (module name: (_) @declarator)] @def`
	case "php":
		return php.GetLanguage(), named("function_definition method_declaration class_declaration interface_declaration trait_declaration enum_declaration")
	case "kotlin":
		return kotlin.GetLanguage(), `[(function_declaration (simple_identifier) @name) (class_declaration (type_identifier) @name)
			(object_declaration (type_identifier) @name) (type_alias (type_identifier) @name) (secondary_constructor "constructor" @name)
			(anonymous_initializer "init" @name) (companion_object "companion" @name)] @def`
	case "swift":
		return swift.GetLanguage(), `[(function_declaration) @named (protocol_function_declaration) @named
			(class_declaration name: (_) @name) (protocol_declaration name: (_) @name) (typealias_declaration "typealias" . (_) @name)
			(init_declaration "init" @name) (deinit_declaration "deinit" @name) (subscript_declaration "subscript" @name)] @def`
	case "shell":
		return bash.GetLanguage(), named("function_definition")
	}
	return markdown.GetLanguage(), `[(atx_heading heading_content: (_) @name) (setext_heading heading_content: (_) @name)] @def`
}

// named returns a query for node types that have a name field.
func named(types string) string {
	var b strings.Builder
	for node := range strings.FieldsSeq(types) {
		b.WriteString("(" + node + " name: (_) @name) @def\n")
	}
	return b.String()
}

// An oracle reads files with tree-sitter. It keeps its queries, which are slow to compile.
type oracle map[string]*sitter.Query

// definitions returns what a file defines. It reports false when tree-sitter itself cannot parse the file.
func (o oracle) definitions(language, path string, src []byte) ([]definition, bool, error) {
	lang, pattern := grammar(language, path)
	root, err := sitter.ParseCtx(context.Background(), src, lang)
	if err != nil || root.HasError() {
		return nil, false, err
	}
	key := language
	if strings.HasSuffix(path, ".tsx") {
		key = "tsx"
	}
	if o[key] == nil {
		if o[key], err = sitter.NewQuery([]byte(pattern), lang); err != nil {
			return nil, false, err
		}
	}
	cursor := sitter.NewQueryCursor()
	cursor.Exec(o[key], root)
	var defs []definition
	var nodes []*sitter.Node
	for match, ok := cursor.NextMatch(); ok; match, ok = cursor.NextMatch() {
		var node, name *sitter.Node
		for _, capture := range match.Captures {
			switch role := o[key].CaptureNameForId(capture.Index); role {
			case "def":
				node = capture.Node
			case "named":
				name = capture.Node.ChildByFieldName("name")
			case "name":
				name = capture.Node
			case "declarator":
				name = declared(capture.Node, false)
			case "prototype":
				// In a function's body, "lock guard(mutex);" is a variable, whatever the grammar says.
				if !within(capture.Node, "compound_statement") {
					name = declared(capture.Node, true)
				}
			}
		}
		// A heading in a quotation or a list starts no section of the page.
		if name != nil && (language != "markdown" || !within(node, "block_quote", "list_item")) {
			defs = append(defs, definition{name.Content(src), int(name.StartPoint().Row) + 1, lastLine(node, src)})
			nodes = append(nodes, node)
		}
	}
	if language == "markdown" {
		endSections(defs, nodes, src)
	}
	return defs, true, nil
}

func within(n *sitter.Node, types ...string) bool {
	for ; n != nil; n = n.Parent() {
		if slices.Contains(types, n.Type()) {
			return true
		}
	}
	return false
}

// declared returns the bare name inside a declarator or a qualified name. When a
// function is wanted, it returns nil for anything else, a pointer to a function included.
func declared(n *sitter.Node, function bool) *sitter.Node {
	for {
		inner := n.ChildByFieldName("declarator")
		switch n.Type() {
		case "function_declarator":
			function = function && inner.Type() == "parenthesized_declarator"
		case "reference_declarator", "parenthesized_declarator":
			inner = n.NamedChild(0)
		case "generic_type", "reference_type", "pointer_type":
			inner = n.ChildByFieldName("type")
		case "dynamic_type":
			inner = n.ChildByFieldName("trait")
		case "qualified_identifier", "template_type", "template_function", "scope_resolution", "scoped_type_identifier":
			inner = n.ChildByFieldName("name")
		}
		if inner == nil {
			break
		}
		n = inner
	}
	if function {
		return nil
	}
	return n
}

// lastLine returns the last line of a node's code. Grammars without closing brackets
// count trailing comments and blank lines into a node, which we do not.
func lastLine(n *sitter.Node, src []byte) int {
	for i := int(n.ChildCount()) - 1; i >= 0 && !strings.HasPrefix(n.Type(), "preproc"); i-- {
		if child := n.Child(i); !strings.Contains(child.Type(), "comment") && strings.TrimSpace(child.Content(src)) != "" {
			if child.EndByte() == n.EndByte() && strings.Contains(child.Type(), "string") {
				n = child
				break
			}
			return lastLine(child, src)
		}
	}
	return int(n.StartPoint().Row) + 1 + strings.Count(strings.TrimRight(n.Content(src), " \t\r\n"), "\n")
}

// endSections extends each heading to the last text before the next of its level or above.
func endSections(defs []definition, headings []*sitter.Node, src []byte) {
	level := func(heading *sitter.Node) string {
		marker := heading.Child(0)
		if heading.Type() == "setext_heading" {
			marker = heading.NamedChild(1)
		}
		return strings.Trim(marker.Type(), "abcdefghijklmnopqrstuvwxyz_")
	}
	for i, heading := range headings {
		rest, end := headings[i+1:], len(src)
		if next := slices.IndexFunc(rest, func(n *sitter.Node) bool { return level(n) <= level(heading) }); next >= 0 {
			end = int(rest[next].StartByte())
		}
		defs[i].endLine = 1 + strings.Count(strings.TrimRight(string(src[:end]), " \t\r\n"), "\n")
	}
}
