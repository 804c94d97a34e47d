package iskra

import (
	"context"
	"reflect"
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
)

// Corr returns Pearson's correlation of two numeric columns. As in Spark, a null counts as 0.
func (df DataFrame) Corr(ctx context.Context, x, y string) (float64, error) {
	return only[float64](ctx, df.with(&plan.Correlation{Unary: df.input(), X: x, Y: y}))
}

// Cov returns the sample covariance of two numeric columns. As in Spark, a null counts as 0.
func (df DataFrame) Cov(ctx context.Context, x, y string) (float64, error) {
	return only[float64](ctx, df.with(&plan.Covariance{Unary: df.input(), X: x, Y: y}))
}

// ApproxQuantile returns a numeric column's value at each probability from 0 to 1, whose rank is off by at most
// relativeError times the number of rows. It skips nulls and NaNs, and returns nothing if there are no other values.
func (df DataFrame) ApproxQuantile(ctx context.Context, column string, probabilities []float64, relativeError float64) ([]float64, error) {
	all, err := only[[][]float64](ctx, df.with(&plan.Quantiles{Unary: df.input(), Columns: []string{column},
		Probabilities: slices.Clone(probabilities), RelativeError: relativeError}))
	return slices.Concat(all...), err
}

// only returns the value of a frame that is sure to have one.
func only[T any](ctx context.Context, df DataFrame) (value T, _ error) {
	values, err := Collect[T](ctx, df)
	if err != nil {
		return value, err
	}
	return values[0], nil
}

// Crosstab counts each pair of values. It has a row for each value of the first column, and a column for each of the second.
func (df DataFrame) Crosstab(rows, columns string) DataFrame {
	return df.with(&plan.Crosstab{Unary: df.input(), Rows: rows, Columns: columns})
}

// FreqItems returns one row with an array for each column.
// It has every value that makes up at least the share support, and may have others.
func (df DataFrame) FreqItems(support float64, columns ...string) DataFrame {
	return df.with(&plan.FrequentItems{Unary: df.input(), Columns: slices.Clone(columns), Support: support})
}

// SampleBy takes a Go map from values of a column to the share of their rows to keep. It drops the rows of any other value.
func (df DataFrame) SampleBy(column string, fractions any, seed int64) DataFrame {
	in, given := df.input(), reflect.ValueOf(fractions)
	if given.Kind() != reflect.Map || given.Type().Elem() != reflect.TypeFor[float64]() {
		return df.session.failed(in.Origin, opaque.Misuse("The fractions must be a map to float64, and not a %T.", fractions))
	}
	sample, entries := &plan.SampleBy{Unary: in, Stratum: plan.Named(in.Origin, column, 0), Seed: seed}, vector.Entries(given)
	for i, key := range entries.Keys {
		value, err := opaque.Constant(in.Origin, key)
		if err != nil {
			return df.session.failed(in.Origin, err)
		}
		sample.Values, sample.Fractions = append(sample.Values, value), append(sample.Fractions, entries.Values[i].(float64))
	}
	return df.with(sample)
}

// RandomSplit deals the rows to a frame for each weight, in proportion to it.
func (df DataFrame) RandomSplit(seed int64, weights ...float64) []DataFrame {
	parts, total, below := make([]DataFrame, len(weights)), 0.0, 0.0
	for _, weight := range weights {
		total += weight
	}
	for i, weight := range weights {
		in := df.input()
		parts[i] = df.with(&plan.Sample{Unary: in, Lower: below / total, Upper: (below + weight) / total, Seed: seed, FixedOrder: true})
		below += weight
		if !(slices.Min(weights) >= 0 && total > 0) {
			parts[i] = df.session.failed(in.Origin, opaque.Misuse("The weights %v must not be negative, nor all 0.", weights))
		}
	}
	return parts
}

// Transpose turns rows into columns, which are named after the values of the column index.
func (df DataFrame) Transpose(index string) DataFrame {
	in := df.input()
	return df.with(&plan.Transpose{Unary: in, Index: plan.Named(in.Origin, index, 0)})
}
