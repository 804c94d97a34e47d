// Package spell has four ways to ask for the rows of some Parquet files whose rating is above 0.1.
package spell

import (
	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

// Files is a set of Parquet files, both as a list and as a glob.
type Files struct {
	Paths []string
	Glob  string
}

// Way is one spelling.
type Way struct {
	Name  string
	Frame func(s *iskra.Session, files Files) iskra.DataFrame
}

// Ways all have the same plan.
var Ways = []Way{{"chain", chain}, {"fold", fold}, {"paths", paths}, {"glob", glob}}

var liked = fn.Col("rating").Gt(0.1)

// chain adds one union for each file, and filters afterwards.
func chain(s *iskra.Session, files Files) iskra.DataFrame {
	all := s.Read().Parquet(files.Paths[0])
	for _, path := range files.Paths[1:] {
		all = all.Union(s.Read().Parquet(path))
	}
	return all.Filter(liked)
}

// fold filters each file first, and unites the slice.
func fold(s *iskra.Session, files Files) iskra.DataFrame {
	var frames []iskra.DataFrame
	for _, path := range files.Paths {
		frames = append(frames, s.Read().Parquet(path).Filter(liked))
	}
	return iskra.Union(frames...)
}

func paths(s *iskra.Session, files Files) iskra.DataFrame {
	return s.Read().Parquet(files.Paths...).Filter(liked)
}

func glob(s *iskra.Session, files Files) iskra.DataFrame {
	return s.Read().Parquet(files.Glob).Filter(liked)
}
