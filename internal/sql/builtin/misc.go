package builtin

import (
	"cmp"
	"os"
	"os/user"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func miscFuncs() []Func {
	return append(randomFuncs(), []Func{{
		Name:     "typeof",
		GoName:   "TypeOf",
		Doc:      "returns the name of value's type, without evaluating it.",
		Params:   []Param{{Name: "value"}},
		Result:   Always(types.String),
		Nulls:    NeverNull,
		Lower:    func(c *Call) ducksql.Expr { return ducksql.Lit(c.Args[0].Type.String()) },
		Traits:   Safe,
		Examples: []Example{{"typeof(array(1.5))", "array<decimal(2,1)>"}},
	}, {
		Name:   "assert_true",
		Doc:    "returns null where condition is true, and otherwise fails the query with message.",
		Params: []Param{{Name: "condition", Type: coerce.Only(Boolean)}, {Name: "message", Type: String, Optional: true}},
		Result: Always(types.Void),
		Nulls:  MaybeNull,
		Lower: func(c *Call) ducksql.Expr {
			message := ducksql.Lit(assertMessage(c))
			if len(c.Args) > 1 {
				message = c.SQL(1)
			}
			return ducksql.When(c.SQL(0), ducksql.Null(types.Void), c.Raise(types.Void, userRaised, message))
		},
		Display:  func(c *Call, args []string) string { return c.Written(c.Name, append(args, assertMessage(c))[:2]) },
		Traits:   Lazy,
		Examples: []Example{{"assert_true(2 > 1, 'wrong order') IS NULL", "true"}},
	}, {
		Name:   "raise_error",
		Doc:    "fails the query with message.",
		Params: []Param{{Name: "message", Type: String}},
		Result: Always(types.Void),
		Nulls:  MaybeNull,
		Lower:  func(c *Call) ducksql.Expr { return c.Raise(types.Void, userRaised, c.SQL(0)) },
		Display: func(_ *Call, args []string) string {
			return "raise_error(USER_RAISED_EXCEPTION, map(errorMessage, " + args[0] + "))"
		},
		Examples: []Example{{"if(2 > 1, 'fine', raise_error('wrong order'))", "fine"}},
	}, {
		Name:     "version",
		Doc:      "returns the version of Spark whose answers iskra gives, and the word iskra in place of a revision.",
		Result:   Always(types.String),
		Lower:    miscText(conf.SparkVersion + " iskra"),
		Traits:   Safe,
		Examples: []Example{{"substring_index(version(), ' ', 1)", "4.1.2"}},
	}, {
		Name:     "current_user",
		Aliases:  []string{"user", "session_user"},
		Doc:      "returns the value of the variable SPARK_USER, or else the name of the user who runs the process.",
		Result:   Always(types.String),
		Lower:    func(*Call) ducksql.Expr { return ducksql.Lit(currentUser()) },
		Traits:   Safe,
		Examples: []Example{{"current_user() = session_user()", "true"}},
	}, {
		Name:     "current_schema",
		Aliases:  []string{"current_database"},
		Doc:      "returns the name of the current schema.",
		Result:   Always(types.String),
		Lower:    func(c *Call) ducksql.Expr { return ducksql.Lit(cmp.Or(c.Conf.Database, "default")) },
		Display:  Named("current_schema"),
		Traits:   Safe,
		Examples: []Example{{"current_schema()", "default"}},
	}, {
		Name:     "current_catalog",
		Doc:      "returns the name of the current catalog.",
		Result:   Always(types.String),
		Lower:    func(c *Call) ducksql.Expr { return ducksql.Lit(cmp.Or(c.Conf.Catalog, "spark_catalog")) },
		Traits:   Safe,
		Examples: []Example{{"current_catalog()", "spark_catalog"}},
	}, {
		Name:     "monotonically_increasing_id",
		GoName:   "MonotonicallyIncreasingID",
		Doc:      "returns a number that is unique and grows from row to row. On a cluster it has gaps.",
		Result:   Always(types.Long),
		Lower:    (*Call).RowIndex,
		Traits:   Safe | Volatile | NeedsRowIndex,
		Examples: []Example{{"monotonically_increasing_id()", "0"}},
	}, {
		Name:     "spark_partition_id",
		GoName:   "SparkPartitionID",
		Doc:      "returns the number of the row's partition. Embedded, that is 0 unless the rows were repartitioned.",
		Result:   Always(types.Int),
		Lower:    func(*Call) ducksql.Expr { return ducksql.Lit(0) },
		Display:  Upper,
		Traits:   Safe | Volatile,
		Examples: []Example{{"spark_partition_id()", "0"}},
	}}...)
}

func miscText(text string) func(*Call) ducksql.Expr {
	return func(*Call) ducksql.Expr { return ducksql.Lit(text) }
}

func assertMessage(c *Call) string { return "'" + c.Args[0].text() + "' is not true!" }

func userRaised(args []any) error {
	message, ok := args[0].(string)
	if !ok {
		message = "null"
	}
	return sparkerr.New("USER_RAISED_EXCEPTION", "%s", message).
		With("errorMessage", message)
}

func currentUser() string {
	name := os.Getenv("USER")
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return cmp.Or(os.Getenv("SPARK_USER"), name)
}
