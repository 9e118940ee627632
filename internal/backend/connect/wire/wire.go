// Package wire holds the part of Spark Connect's protocol that Gleed speaks.
package wire

// It needs protoc (conda-forge's libprotobuf) and protoc-gen-go.
//go:generate protoc --go_out=. --go_opt=paths=source_relative plans.proto service.proto
