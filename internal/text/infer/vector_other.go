//go:build !amd64 || purego

package infer

func hasVectors() bool { return false }

func (*fastPath) runKernel(_ kernel, _ *Cells, row int, _, _ []byte) int { return row }
