package builtin

import (
	"strings"
	"sync"
)

// Family is a group of functions, as the reference lists them.
type Family struct {
	Title string
	Funcs []Func
}

// Families returns all functions. Each family is declared by a function, not a variable,
// since declarations that call [Lookup] would otherwise form an initialization cycle.
func Families() []Family {
	registry.once.Do(func() {
		registry.families = []Family{
			{"Operators", operatorFuncs()},
			{"Conditionals", conditionalFuncs()},
			{"Conversion", conversionFuncs()},
			{"Math", mathFuncs()},
			{"Bits and hashes", hashFuncs()},
			{"Strings", append(stringFuncs(), collationFuncs()...)},
			{"Regular expressions", regexFuncs()},
			{"URLs", urlFuncs()},
			{"Dates and times", datetimeFuncs()},
			{"Arrays", arrayFuncs()},
			{"Maps and structs", append(mapFuncs(), fieldUpdateFuncs()...)},
			{"Higher-order functions", lambdaFuncs()},
			{"Generators", generatorFuncs()},
			{"JSON, CSV and XML", documentFuncs()},
			{"Variants", variantFuncs()},
			{"XPath", xpathFuncs()},
			{"Aggregates", aggregateFuncs()},
			{"Sketches", sketchFuncs()},
			{"Window functions", windowFuncs()},
			{"Miscellaneous", miscFuncs()},
		}
		registry.byName = map[string]*Func{}
		for _, family := range registry.families {
			for i := range family.Funcs {
				f := &family.Funcs[i]
				for _, name := range f.Names() {
					registry.byName[name] = f
				}
			}
		}
	})
	return registry.families
}

var registry struct {
	once     sync.Once
	families []Family
	byName   map[string]*Func
}

// Names returns f's name and its aliases.
func (f *Func) Names() []string { return append([]string{f.Name}, f.Aliases...) }

// Lookup returns the function with this name or alias, in any letter case, or nil.
func Lookup(name string) *Func {
	Families()
	return registry.byName[strings.ToLower(name)]
}

// Names returns the names and aliases of all functions that are not Hidden.
func Names() []string {
	var names []string
	for _, family := range Families() {
		for _, f := range family.Funcs {
			if !f.Has(Hidden) {
				names = append(names, f.Names()...)
			}
		}
	}
	return names
}
