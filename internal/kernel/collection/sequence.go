package collection

import (
	"math"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// sequenceLength returns how many steps from start stay within stop.
func sequenceLength(start, stop, step int64) (uint64, error) {
	switch {
	case start == stop:
		return 1, nil
	case step > 0 && start < stop:
		return min(uint64(stop-start)/uint64(step), math.MaxInt64) + 1, nil
	case step < 0 && start > stop:
		return min(uint64(start-stop)/uint64(-step), math.MaxInt64) + 1, nil
	}
	return 0, sparkerr.New("_LEGACY_ERROR_TEMP_3243", "A sequence cannot go from %d to %d in steps of %d.", start, stop, step)
}

func direction(start, stop int64) int64 {
	if start <= stop {
		return 1
	}
	return -1
}

func writeSteps[T int8 | int16 | int32 | int64](out *vector.Vector, i int, start, stop, step int64) error {
	n, err := sequenceLength(start, stop, step)
	if err != nil {
		return err
	}
	at, err := newList(out, i, n)
	if err != nil {
		return err
	}
	values := vector.Output[T](out.Children[0])[at:]
	for j := range values {
		values[j] = T(start + int64(j)*step)
	}
	return nil
}

// Sequence makes an array of integers, given its start, its stop and optionally its step.
func Sequence[T int8 | int16 | int32 | int64](args []*vector.Vector, out *vector.Vector) error {
	starts, stops, steps := vector.Slice[T](args[0]), vector.Slice[T](args[1]), vector.Slice[T](args[len(args)-1])
	return kernel.EachRow(args, out, func(i int) error {
		start, stop, step := int64(starts[i]), int64(stops[i]), int64(steps[i])
		if len(args) == 2 {
			step = direction(start, stop)
		}
		return writeSteps[T](out, i, start, stop, step)
	})
}

// TimeSequence returns the kernel that makes an array of dates or timestamps in zone, given its start,
// its stop and optionally a step of any interval type.
func TimeSequence(zone *time.Location) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		starts, stops := vector.Slice[int64](args[0]), vector.Slice[int64](args[1])
		stepAt := func(i int) vector.Interval { return vector.Interval{Days: int32(direction(starts[i], stops[i]))} }
		if len(args) > 2 {
			stepAt = intervals(args[2])
		}
		s := &timeSteps{zone: zone, dates: args[0].Type == types.Date}
		return kernel.EachRow(args, out, func(i int) error { return s.write(out, i, starts[i], stops[i], stepAt(i)) })
	}
}

// intervals reads any interval type as a calendar interval.
func intervals(v *vector.Vector) func(int) vector.Interval {
	if v.Type == types.CalendarInterval {
		values := vector.Slice[vector.Interval](v)
		return func(i int) vector.Interval { return values[i] }
	}
	values := vector.Slice[int64](v)
	if _, ok := v.Type.(types.YearMonthInterval); ok || v.Type == types.Int {
		return func(i int) vector.Interval { return vector.Interval{Months: int32(values[i])} }
	}
	return func(i int) vector.Interval {
		return vector.Interval{Days: int32(values[i] / datetime.Day), Micros: values[i] % datetime.Day}
	}
}

type timeSteps struct {
	zone     *time.Location
	dates    bool
	instants []int64
}

func (s *timeSteps) write(out *vector.Vector, i int, start, stop int64, step vector.Interval) error {
	switch withinDay := step.Months == 0 && step.Days == 0; {
	case s.dates && withinDay:
		return sparkerr.New("_LEGACY_ERROR_TEMP_3242", "The step of a sequence of dates must be at least a day.")
	case s.dates && step.Months == 0 && step.Micros == 0:
		return writeSteps[int32](out, i, start, stop, int64(step.Days))
	case withinDay:
		return writeSteps[int64](out, i, start, stop, step.Micros)
	case s.dates:
		var startFits, stopFits bool
		start, startFits = datetime.StartOfDay(int32(start), s.zone)
		stop, stopFits = datetime.StartOfDay(int32(stop), s.zone)
		if !startFits || !stopFits {
			return sparkerr.New("DATETIME_OVERFLOW", "A date of the sequence is beyond the range of timestamps.")
		}
	}
	if err := s.walk(start, stop, step); err != nil {
		return err
	}
	at, err := newList(out, i, uint64(len(s.instants)))
	if err != nil {
		return err
	}
	if !s.dates {
		copy(vector.Output[int64](out.Children[0])[at:], s.instants)
		return nil
	}
	days := vector.Output[int32](out.Children[0])[at:]
	for j, instant := range s.instants {
		days[j] = datetime.DateOf(instant, s.zone)
	}
	return nil
}

// walk adds each multiple of step to start, so that a short month does not shift the later elements.
func (s *timeSteps) walk(start, stop int64, step vector.Interval) error {
	const shortestMonth = 28
	roughStep := step.Micros + (int64(step.Months)*shortestMonth+int64(step.Days))*datetime.Day
	estimate, err := sequenceLength(start, stop, roughStep)
	if err != nil {
		return err
	}
	s.instants = s.instants[:0]
	if roughStep == 0 {
		// The step has no direction, so start is stop.
		s.instants = append(s.instants, start)
	}
	for t := start; roughStep > 0 && t <= stop || roughStep < 0 && t >= stop; {
		s.instants = append(s.instants, t)
		n := len(s.instants)
		if size := max(estimate, uint64(n)); size > MaxElements {
			return tooLong(size)
		}
		var fits bool
		multiple := vector.Interval{Months: int32(n) * step.Months, Days: int32(n) * step.Days, Micros: int64(n) * step.Micros}
		t, fits = datetime.Add(start, multiple, s.zone)
		if !fits {
			return sparkerr.New("DATETIME_OVERFLOW", "An element of the sequence is beyond the range of timestamps.")
		}
	}
	return nil
}
