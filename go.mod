module github.com/arcgp/arcgp

go 1.26
