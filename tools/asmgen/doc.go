// Package asmgen holds the programs that generate rugo's assembly, one command
// for each file of it. It is a module of its own, so that rugo does not depend on
// avo. The generated files are committed; to renew them, run here:
//
//	go generate ./...
package asmgen
