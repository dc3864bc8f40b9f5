package infer

import (
	"encoding/binary"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/internal/text"
)

func (p *fastPath) dates(cells *Cells, row int, out []int32) int {
	reach := uint32(nanosDays)
	if p.any(beyondNanos) {
		reach = farDays
	}
	for ; row < len(cells.Spans); row++ {
		cell := cells.At(row)
		var days int32
		if len(cell) == 0 {
			p.sawEmpty = true
		} else {
			var ok bool
			if len(cell) == 10 && cell[4] == '-' {
				days, ok = text.ParseDate(cell)
			} else {
				days, ok = p.otherDate(cell)
			}
			if !ok || uint32(days)+reach > 2*reach || !p.any(isDate) {
				break
			}
		}
		if row < len(out) {
			out[row] = days
		}
	}
	return row
}

func (p *fastPath) otherDate(cell []byte) (int32, bool) {
	var iso [10]byte
	if p.respell(&iso, cell) == len(cell) {
		return text.ParseDate(iso[:])
	}
	m, ok := text.ScanMoment(cell, p.order)
	return int32(m.Days), ok && momentTraits(m)&^beyondNanos == isDate
}

// respell writes a leading 31.01.2024, 1/31/2024, 2024/01/31 or 31 Jan 2024 as an
// ISO date, which is much quicker to read. It returns the length of what it replaced, or -1.
func (p *fastPath) respell(iso *[10]byte, cell []byte) int {
	if len(cell) < len("1/1/2024") {
		return -1
	}
	word, length := load(cell, 0), 10
	var year, month, day uint64
	if cell[4] == '/' && cell[7] == '/' {
		year, month, day = word, word>>40, load(cell, 8)
	} else if month = namedMonth(cell); month != 0 {
		year, day, length = load(cell, 7), word, len("31 Jan 2024")
	} else {
		first, firstLength := twoDigits(word)
		separator := cell[firstLength]
		second, secondLength := twoDigits(word >> (8 * (firstLength + 1) & 63))
		at := firstLength + secondLength + 2
		if p.order == text.NoOrder || separator-'-' > '/'-'-' || cell[at-1] != separator {
			return -1
		}
		if year, month, day, length = load(cell, at), second, first, int(at)+4; p.order == text.MonthFirst {
			month, day = day, month
		}
	}
	binary.LittleEndian.PutUint64(iso[:], year&0xffffffff|'-'<<32|month&0xffff<<40|'-'<<56)
	binary.LittleEndian.PutUint16(iso[8:], uint16(day))
	return length
}

// namedMonth returns the two digits of the month in 31 Jan 2024 or 31-Jan-2024, or zero.
func namedMonth(cell []byte) uint64 {
	if cell[2] != cell[6] || cell[2] != ' ' && cell[2] != '-' {
		return 0
	}
	at := strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", string(cell[3:6]))
	if at%3 != 0 {
		return 0
	}
	month := uint64(at/3 + 1)
	return '0' + month/10 | ('0'+month%10)<<8
}

// twoDigits returns the first two bytes of a word, or a zero and its first byte
// if the second is punctuation, and how many bytes it took.
func twoDigits(word uint64) (uint64, uint32) {
	short := bit(byte(word>>8) < '0')
	return word<<(8*short&8) | uint64(short)*'0', 2 - short
}

func (p *fastPath) moments(cells *Cells, row int, out []int64, unit arrow.TimeUnit) int {
	for ; row < len(cells.Spans); row++ {
		cell := cells.At(row)
		var count int64
		if len(cell) == 0 {
			p.sawEmpty = true
		} else {
			m, ok := text.ScanMoment(p.withISODate(cell), p.order)
			if !ok || !p.all(momentTraits(m)) {
				break
			}
			if count, ok = m.In(unit); !ok && out != nil {
				break
			}
		}
		if row < len(out) {
			out[row] = count
		}
	}
	return row
}

// withISODate respells the date of a short timestamp, in p's own memory.
func (p *fastPath) withISODate(cell []byte) []byte {
	if p.order == text.NoOrder || len(cell)+2 > len(p.respelled) {
		return cell
	}
	length := p.respell((*[10]byte)(p.respelled[:]), cell)
	if length < 0 || length > len(cell) {
		return cell
	}
	return p.respelled[:10+copy(p.respelled[10:], cell[length:])]
}
