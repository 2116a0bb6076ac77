module github.com/ballast/ballast/tools/prices

go 1.26
