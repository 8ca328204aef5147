#include "frontends/lotus/workers.h"

#include "frontends/lotus/worker_port.h"

namespace grotto::lotus {
namespace {

// A miner asks for a worker's Session every 10 s, and gives it 5 s to answer.
constexpr std::chrono::seconds kTimeForMinerToNotice(15);

using Port = std::shared_ptr<WorkerPort>;

// Any number of tables may leave the choice of their port to the kernel.
std::string port_key(const LotusConfig& config) {
  return config.has_fixed_port() ? config.listen : config.listen + ' ' + config.name;
}

void take_over(Worker& earlier, const Worker& later) {
  earlier.registrar().make_way();
  if (earlier.config().name != later.config().name) return;
  const uint64_t skipped = earlier.board()->read().skipped_sectors;
  later.board()->update([&](LotusStatus::Miner& status) { status.skipped_sectors = skipped; });
}

}  // namespace

class Workers::Parts {
 public:
  explicit Parts(ProverState& state) : state_(state) {}

  void apply(const Config& config) {
    const std::scoped_lock lock(mutex_);
    std::vector<Table> tables;
    std::vector<std::optional<Setup>> setups;
    for (const LotusConfig& wanted : config.lotus) {
      Table& table = tables.emplace_back(Table{wanted});
      setups.push_back(config.lotus.size() == 1 ? set_up(wanted) : try_setting_up(table));
    }
    // The journal's calls begin to be proved here, so nothing may be refused afterwards.
    if (!sealing_ && config.seals_for_lotus()) sealing_.emplace(config.state_folder(), state_);

    const std::vector<Table> earlier = std::exchange(tables_, std::move(tables));
    for (size_t i = 0; i < tables_.size(); ++i) {
      if (setups[i]) install(tables_[i], *setups[i]);
    }
    for (Table& table : tables_) {
      if (!table.port) keep_earlier_worker(table, earlier);
    }
    publish();
    if (!tables_.empty() && !tender_.joinable())
      tender_ = std::jthread([this](const std::stop_token& stop) { tend(stop); });
  }

  std::filesystem::path journal_folder() const {
    const std::scoped_lock lock(mutex_);
    return sealing_ ? sealing_->folder() : "";
  }

  void drain() {
    tender_.request_stop();
    const std::scoped_lock lock(mutex_);
    for (const auto& worker : workers_) worker->registrar().withdraw("the daemon is shutting down");
    if (sealing_) sealing_->drain();
  }

  bool is_reading_sectors() const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(workers_, &Worker::is_reading_sectors);
  }

  bool close() {
    tender_ = {};
    const std::scoped_lock lock(mutex_);
    if (sealing_ && !std::exchange(is_closed_, true)) sealing_->close();
    for (const auto& worker : workers_) worker->hang_up();
    tables_.clear();
    ports_.clear();
    return std::ranges::count(workers_, false, &Worker::close) == 0;
  }

 private:
  // All that can fail in setting up a table's worker.
  struct Setup {
    ApiInfo api_info;
    Port port;
    Url ours;
  };

  struct Table {
    LotusConfig config;
    Port port;          // While it has a fault, this is null or has its earlier worker.
    std::string fault;  // Why it could not be set up.
  };

  struct OpenPort {
    Port port;
    std::optional<Clock::time_point> closes_at;  // Set while no table has it.
  };

  Setup set_up(const LotusConfig& config) const {
    Setup setup{ApiInfo::find(config.api_info_file)};
    const auto open = ports_.find(port_key(config));
    setup.port = open != ports_.end() ? open->second.port : in_context("lotus.listen", [&] {
      return std::make_shared<WorkerPort>(config.listen, state_);
    });
    setup.ours = advertised_url(config, setup.port->address());
    return setup;
  }

  std::optional<Setup> try_setting_up(Table& table) const {
    try {
      return set_up(table.config);
    } catch (const std::exception& error) {
      if (std::exchange(table.fault, error.what()) == table.fault) return std::nullopt;
      state_.log.error(fmt::format("the Lotus worker{} cannot be set up, and is tried again: {}",
                                   for_miner(table.config.name), table.fault));
      return std::nullopt;
    }
  }

  void install(Table& table, const Setup& setup) {
    for (Table& other : tables_) {
      if (other.port == setup.port) other.port.reset();
    }
    table.port = setup.port;
    table.fault.clear();
    OpenPort& open = ports_[port_key(table.config)];
    const bool was_retiring = std::exchange(open, {setup.port}).closes_at.has_value();
    const std::shared_ptr<Worker> earlier = setup.port->worker();
    if (earlier && !was_retiring && earlier->config() == table.config &&
        earlier->api_info() == setup.api_info)
      return;

    const auto& worker = workers_.emplace_back(std::make_shared<Worker>(
        table.config, setup.api_info, setup.ours, state_, sealing_ ? &*sealing_ : nullptr));
    if (earlier) take_over(*earlier, *worker);
    setup.port->set_worker(worker);
    state_.log.info(fmt::format("the Lotus worker{} listens on {}, and the miner is told {}",
                                for_miner(table.config.name), setup.port->address(),
                                setup.ours.text()));
  }

  void keep_earlier_worker(Table& table, const std::vector<Table>& earlier) const {
    const auto same = std::ranges::find(earlier, table.config.name,
                                        [](const Table& other) { return other.config.name; });
    if (same == earlier.end() || !same->port || is_in_use(same->port)) return;
    table.port = same->port;
    state_.log.warn(fmt::format("the Lotus worker{} keeps its earlier settings meanwhile",
                                for_miner(table.config.name)));
  }

  bool is_in_use(const Port& port) const {
    return std::ranges::count(tables_, port, &Table::port) > 0;
  }

  static std::shared_ptr<const MinerBoard> board_of(const Table& table) {
    if (table.port) return table.port->worker()->board();
    return std::make_shared<MinerBoard>(table.config.name, table.config.roles, table.fault);
  }

  // Shows the tables in the status, has them registered, and retires the ports that none of them
  // has.
  void publish() {
    LotusBoard::Miners boards;
    std::ranges::transform(tables_, std::back_inserter(boards), board_of);
    state_.lotus.show(std::move(boards));
    // A registrar looks in the status for other tables of its miner, so it starts only now.
    for (const Table& table : tables_) {
      if (table.port) table.port->worker()->registrar().start();
    }
    for (auto& [key, open] : ports_) {
      if (open.closes_at || is_in_use(open.port)) continue;
      open.closes_at = Clock::now() + kTimeForMinerToNotice;
      const std::shared_ptr<Worker> worker = open.port->worker();
      worker->registrar().withdraw("this worker has left the configuration");
      state_.log.info(fmt::format("the Lotus worker{} on {} is withdrawn, and finishes its calls",
                                  for_miner(worker->config().name), open.port->address()));
    }
  }

  void tend(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(1),
                                                   [&] { return stop.stop_requested(); })) {
      clear_away_retired();
      try {
        try_faulty_tables_again();
      } catch (const std::exception& error) {
        state_.log.error(fmt::format("a Lotus worker cannot be started: {}", error.what()));
      }
    }
  }

  void try_faulty_tables_again() {
    for (Table& table : tables_) {
      if (table.fault.empty()) continue;
      if (const std::optional<Setup> setup = try_setting_up(table)) install(table, *setup);
      publish();
    }
  }

  void clear_away_retired() {
    std::erase_if(ports_, [](const auto& entry) {
      const auto& [port, closes_at] = entry.second;
      return closes_at && Clock::now() >= *closes_at && port->is_idle();
    });
    // A worker's other owners are its port and the calls that it is serving.
    std::erase_if(workers_,
                  [](const auto& worker) { return worker.use_count() == 1 && worker->close(); });
  }

  ProverState& state_;
  mutable std::mutex mutex_;
  std::optional<SealingService> sealing_;
  std::vector<std::shared_ptr<Worker>> workers_;  // The retired ones too, until their work ends.
  std::map<std::string, OpenPort> ports_;         // By port_key.
  std::vector<Table> tables_;
  bool is_closed_ = false;
  std::jthread tender_;
};

Workers::Workers(ProverState& state) : parts_(std::make_unique<Parts>(state)) {}

Workers::~Workers() = default;

void Workers::apply(const Config& config) { parts_->apply(config); }

std::filesystem::path Workers::journal_folder() const { return parts_->journal_folder(); }

void Workers::drain() { parts_->drain(); }

bool Workers::is_reading_sectors() const { return parts_->is_reading_sectors(); }

bool Workers::close() { return parts_->close(); }

}  // namespace grotto::lotus
