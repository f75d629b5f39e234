// Crosscheck type-checks the module for other operating systems. It works from
// source, which takes seconds where compiling every dependency takes minutes.
//
//	go run ./tools/crosscheck darwin windows
package main

import (
	"log"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	for _, system := range os.Args[1:] {
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedSyntax | packages.NeedTypes,
			Env:  append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"),
		}, "./...")
		if err != nil {
			log.Fatal(err)
		}
		if packages.PrintErrors(loaded) > 0 {
			log.Fatalf("the module does not build for %s", system)
		}
	}
}
