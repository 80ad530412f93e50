// Package tables holds the plans of the example programs, for a 3x3 mesh.
package tables

//go:generate go run ../../cmd/wormplan search mesh:3x3 allgather --islands 1 --generations 20 -o allgather.go
//go:generate go run ../../cmd/wormplan search mesh:3x3 allreduce --islands 1 --generations 20 -o allreduce.go
//go:generate go run ../../cmd/wormplan search mesh:3x3 alltoall --islands 1 --generations 20 -o alltoall.go
//go:generate go run ../../cmd/wormplan search mesh:3x3 broadcast --islands 1 --generations 20 -o broadcast.go
//go:generate go run ../../cmd/wormplan search mesh:3x3 scan --islands 1 --generations 20 -o scan.go
//go:generate go run ../../cmd/wormplan search mesh:3x3 scatter --islands 1 --generations 20 -o scatter.go
