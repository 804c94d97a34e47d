package types

import "testing"

func TestUnfinishedTypesPrint(t *testing.T) {
	schema := StructOf(Field{Name: "a"}, Field{Name: "b", Type: &Map{Key: &Array{}}}, Field{Name: "c", Type: DayTimeInterval{Start: 9}})
	if got, want := schema.String(), "struct<a:<nil>,b:map<array<<nil>>,<nil>>,c:interval Unit(9) to year>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if schema.DDL() == "" || schema.Tree() == "" {
		t.Error("there is no text")
	}
}
