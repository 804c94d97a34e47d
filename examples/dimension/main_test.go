//go:build cgo

package main

import (
	"context"
	"log"
	"os"
)

func Example() {
	warehouse, err := os.MkdirTemp("", "dimension")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(warehouse)
	for range 2 {
		if err := run(context.Background(), "customers", warehouse); err != nil {
			log.Print(err)
		}
	}
	// Output:
	// +---+----+-----+----------+----------+
	// | id|name| city|     since|     until|
	// +---+----+-----+----------+----------+
	// |  1| Ana|Porto|2025-03-01|2025-03-02|
	// |  1| Ana| Lyon|2025-03-02|      NULL|
	// |  2|  Bo| Oslo|2025-03-01|2025-03-02|
	// |  2|  Bo| Oslo|2025-03-03|      NULL|
	// |  3|  Cy| NULL|2025-03-01|2025-03-03|
	// |  3|  Cy| Cork|2025-03-03|      NULL|
	// |  4|  Di| Graz|2025-03-02|      NULL|
	// +---+----+-----+----------+----------+
	// +---+----+-----+----------+----------+
	// | id|name| city|     since|     until|
	// +---+----+-----+----------+----------+
	// |  1| Ana|Porto|2025-03-01|2025-03-02|
	// |  1| Ana| Lyon|2025-03-02|      NULL|
	// |  2|  Bo| Oslo|2025-03-01|2025-03-02|
	// |  2|  Bo| Oslo|2025-03-03|      NULL|
	// |  3|  Cy| NULL|2025-03-01|2025-03-03|
	// |  3|  Cy| Cork|2025-03-03|      NULL|
	// |  4|  Di| Graz|2025-03-02|      NULL|
	// +---+----+-----+----------+----------+
}
