//go:build !amd64 || purego

package dict

func (d *Strings) findShort(indexes []uint32, offsets []int32, data []byte) int {
	return d.findShortWords(indexes, offsets, data)
}
