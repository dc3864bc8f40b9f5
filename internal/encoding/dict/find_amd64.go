//go:build !purego

package dict

//go:noescape
func findShortAMD64(indexes *uint32, offsets *int32, count int, data *byte, lastStart int, slots *uint32, mask, seed uint64, keys, keyMasks *uint64) int

func (d *Strings) findShort(indexes []uint32, offsets []int32, data []byte) int {
	count, slots := len(offsets)-1, d.table.Values
	if count == 0 || len(data) < 16 || d.Len() == 0 {
		return d.findShortWords(indexes, offsets, data)
	}
	return findShortAMD64(&indexes[:count][0], &offsets[0], count, &data[0], len(data)-16,
		&slots[0], uint64(len(slots)-1), d.seed, &d.keys.Values[0].low, &keyMasks[0].low)
}
