// Each of these declares the subcommands of one file.
#pragma once

#include "cli/command.h"

namespace grotto::cli {

void add_circuit(Command parent);
void add_plan(Command parent);
void add_doctor(Command parent);
void add_params(Command parent);
void add_sample(Command parent);
void add_prove(Command parent);
void add_verify(Command parent);
void add_processor(Command parent);
void add_sectors(Command parent);

// Makes `command` itself run the daemon.
void declare_serve(Command command, bool as_cuzk);

class Client;
using SharedClient = std::shared_ptr<Client>;

// Declares --addr and the TLS flags on `command`, for it and its subcommands.
SharedClient add_client(Command command);

void declare_status(Command command, const SharedClient& client);
void add_jobs(Command parent);
void add_keys(Command parent);
void add_pause(Command parent);
void add_timeline(Command parent);
void add_soak(Command bench, const SharedClient& client);
void add_gen_vanilla(Command bench);
void add_bench_commands(Command bench);

}  // namespace grotto::cli
