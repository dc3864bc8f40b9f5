package decode

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// rebase moves dates or timestamps to the Gregorian calendar, in place.
func (c *Column) rebase(values []byte) error {
	if c.Calendar == nil {
		return nil
	}
	if t, ok := c.storage.(*arrow.TimestampType); ok {
		return c.Calendar.RebaseInstants(column.Cast[int64](values), t.Unit)
	}
	return c.Calendar.RebaseDates(column.Cast[int32](values))
}

const (
	julianEpoch = 2_440_588 // the Julian day of 1970-01-01
	nanosPerDay = 86_400_000_000_000
)

// int96 is eight bytes of nanoseconds and four of Julian day.
type int96 struct{ nanos, day int64 }

func int96At(stored []byte, i int) int96 {
	value := stored[12*i : 12*i+12]
	return int96{int64(binary.LittleEndian.Uint64(value)), int64(int32(binary.LittleEndian.Uint32(value[8:])))}
}

func (c *Column) fromInt96(v *values, stored []byte, n int) error {
	t, ok := c.storage.(*arrow.TimestampType)
	if !ok {
		return c.spellInt96(v, stored, n)
	}
	counts := column.Cast[int64](v.allocate(8 * n))
	nanosPerTick := int64(t.Unit.Multiplier())
	for i := range counts {
		var err error
		if counts[i], err = int96At(stored, i).in(nanosPerTick); err != nil {
			return core.Advise("an INT96 timestamp %w timestamp[%s]; %s text reads any, and another unit may", err, t.Unit, core.Flag("int96-unit"))
		}
	}
	return c.rebase(v.bytes)
}

var (
	errTooFine    = errors.New("is finer than")
	errOutOfRange = errors.New("is beyond the years of")
)

func (t int96) in(nanosPerTick int64) (int64, error) {
	ticks, ticksPerDay := t.nanos/nanosPerTick, nanosPerDay/nanosPerTick
	if ticks*nanosPerTick != t.nanos {
		return 0, errTooFine
	}
	count, fits := multiplyAdd(t.day-julianEpoch, ticksPerDay, ticks)
	if !fits && nanosPerTick == int64(time.Microsecond) && t.nanos <= 0 {
		// Spark counts microseconds from Julian day 0 in 64 bits, so its latest
		// dates wrap round. Wrapping back recovers them.
		_, fits = multiplyAdd(t.day, ticksPerDay, ticks)
	}
	if !fits {
		return 0, errOutOfRange
	}
	return count, nil
}

// multiplyAdd returns a*b+c, wrapped to 64 bits, for a positive b.
func multiplyAdd(a, b, c int64) (result int64, fits bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	low, carry := bits.Add64(low, uint64(c), 0)
	high += uint64(c>>63) + carry - uint64(a>>63&b)
	return int64(low), high == uint64(int64(low)>>63)
}

func (c *Column) spellInt96(v *values, stored []byte, n int) error {
	const longest = len("+5000000-12-31T23:59:59.999999999Z")
	if n > math.MaxInt32/longest {
		return damaged("it has too many timestamps to hold as text")
	}
	offsets, spelled := v.allocateOffsets(n), v.allocate(n * longest)[:0]
	for i := range n {
		moment, err := c.momentOf(int96At(stored, i))
		if err != nil {
			return err
		}
		if spelled = appendMoment(spelled, moment); c.IsInstant {
			spelled = append(spelled, 'Z')
		}
		offsets[i+1] = int32(len(spelled))
	}
	v.bytes = spelled
	return nil
}

func (c *Column) momentOf(t int96) (time.Time, error) {
	const secondsPerDay = 86_400
	moment := time.Unix((t.day-julianEpoch)*secondsPerDay, t.nanos).UTC()
	if micros, err := t.in(int64(time.Microsecond)); err == nil {
		moment = time.UnixMicro(micros).UTC() // It may have wrapped round.
	}
	if c.Calendar == nil {
		return moment, nil
	}
	day := moment.Truncate(24*time.Hour).Unix() / secondsPerDay
	rebased, err := c.Calendar.RebaseDayOfInstant(day)
	return moment.AddDate(0, 0, int(rebased-day)), err
}

// appendMoment always writes nine digits, so that the text sorts as the times do.
func appendMoment(dst []byte, moment time.Time) []byte {
	if moment.Year() > 9999 {
		dst = append(dst, '+')
	}
	return moment.AppendFormat(dst, "2006-01-02T15:04:05.000000000")
}
