//go:build !linux

package column

func adviseHuge([]byte) {}

func populate([]byte) {}
