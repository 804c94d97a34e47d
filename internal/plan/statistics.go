package plan

// This file has the steps of df.stat, and the others that sum up a frame.

// Summary is df.Summary, or df.Describe with its five statistics. No Columns means all.
type Summary struct {
	Unary
	Columns    []string
	Statistics []string
}

// Overview is SUMMARIZE, which has a row about each column.
type Overview struct{ Unary }

// Covariance is one row with the sample covariance of two columns, in the column cov. A null counts as 0.
type Covariance struct {
	Unary
	X, Y string
}

// Correlation is one row with Pearson's correlation of two columns, in the column corr. A null counts as 0.
type Correlation struct {
	Unary
	X, Y string
}

// Quantiles is one row with an array for each of Columns, which holds its value at each of Probabilities.
type Quantiles struct {
	Unary
	Columns       []string
	Probabilities []float64
	RelativeError float64
}

// Crosstab counts each pair of values. It has a row for each value of Rows, and a column for each value of Columns.
type Crosstab struct {
	Unary
	Rows, Columns string
	Pinned        Pin
}

// FrequentItems is one row with an array for each of Columns. The array has every value that makes up
// at least the share Support of the column, and may have others.
type FrequentItems struct {
	Unary
	Columns []string
	Support float64
}

// SampleBy keeps the share Fractions[i] of the rows in which Stratum is Values[i], and no others.
type SampleBy struct {
	Unary
	Stratum   Expr
	Values    []*Literal
	Fractions []float64
	Seed      int64
}

// Transpose turns rows into columns, which are named after the values of Index, or if that is nil, of the first column.
type Transpose struct {
	Unary
	Index  Expr
	Pinned Pin
}
