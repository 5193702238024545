// SPDX-License-Identifier: GPL-2.0
package main

import "fmt"

func save()     { for { fmt.Printf("%4000d", 1) } }
func checkout() { save() }
func main()     { checkout() }
