module github.com/ballast/ballast/eval/outline

go 1.26.0

require github.com/smacker/go-tree-sitter v0.0.0-20240827094217-dd81d9e9be82

require github.com/ballast/ballast v0.0.0

replace github.com/ballast/ballast => ../..
