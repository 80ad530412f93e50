// Package tables holds ready plans for common networks. Each variable is a
// [collective.Set] with a table for every collective but traffic:
//
//	err := collective.Run(ctx, tables.Mesh4x4, func(c *collective.Comm) error { ... })
//
// The plans are for wormhole switching, all ports and full duplex, with rank 0
// as the root. "go run ./experiments tables" remakes them, and results/tables.md
// lists their steps and bounds.
package tables
