//go:build unix

package main

import (
	"fmt"
	"strings"
)

// service prints each report of bench/service, which repeats its own measurements. It needs Linux.
func service(b *bench) error {
	program, err := b.build("./bench/service")
	if err != nil {
		return err
	}
	kinds, err := execute(program, "memory", "list")
	if err != nil {
		return err
	}
	commands := [][]string{{program, "request"}, {program, "cancel"}, {program, "soak"}}
	for kind := range strings.FieldsSeq(kinds.output) {
		commands = append(commands, []string{program, "memory", kind})
	}
	for _, command := range commands {
		run, err := execute(command...)
		if err != nil {
			return err
		}
		fmt.Print(run.output)
	}
	return nil
}
