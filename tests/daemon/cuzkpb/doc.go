// Package cuzkpb holds the Go stubs of cuzk.v1.ProvingEngine.
//
// They are committed, as Curio's are, so a change to the daemon's wire format fails the tests.
package cuzkpb

//go:generate protoc -I ../../../src/api --go_out=. --go_opt=paths=source_relative,Mproving.proto=grotto/tests/daemon/cuzkpb --go-grpc_out=. --go-grpc_opt=paths=source_relative,Mproving.proto=grotto/tests/daemon/cuzkpb proving.proto
