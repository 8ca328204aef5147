#include "frontends/lotus/journal.h"

#include <sqlite3.h>

namespace grotto::lotus {
namespace {

constexpr int kApplicationId = 0x47524c4a;  // "GRLJ"

// An input has a table of its own, since SQLite rewrites a whole row to change any of it.
constexpr std::string_view kSchema = R"(
  CREATE TABLE calls (
    id TEXT NOT NULL UNIQUE,
    miner INTEGER NOT NULL,
    sector INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('porep', 'snap')),
    starts INTEGER NOT NULL DEFAULT 0,
    proof BLOB,
    error_code INTEGER,
    error_message TEXT);
  CREATE TABLE inputs (
    id TEXT NOT NULL UNIQUE REFERENCES calls (id) ON DELETE CASCADE,
    params BLOB NOT NULL);
  CREATE TRIGGER input_is_spent AFTER UPDATE OF error_code ON calls
    BEGIN DELETE FROM inputs WHERE id = new.id; END;
)";

// An older Grotto neither makes this table nor minds it, so it needs no new version of the format.
constexpr const char* kOwnersTable = R"(
  CREATE TABLE IF NOT EXISTS owners (
    id TEXT NOT NULL UNIQUE REFERENCES calls (id) ON DELETE CASCADE,
    actor INTEGER NOT NULL);
)";

}  // namespace

// One statement, which holds the journal's lock. Its arguments must outlive it.
class Journal::Query {
 public:
  template <class... Arguments>
  Query(const Journal& journal, const char* text, const Arguments&... arguments)
      : journal_(journal), lock_(journal.mutex_) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(journal.database_.get(), text, -1, &prepared, nullptr));
    statement_.reset(prepared);
    [[maybe_unused]] int place = 0;
    (check(bind(++place, arguments)), ...);
  }

  bool next_row() {
    const int code = sqlite3_step(statement_.get());
    if (code != SQLITE_ROW && code != SQLITE_DONE) throw journal_.failure(code);
    return code == SQLITE_ROW;
  }

  bool is_null(int column) const {
    return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
  }
  uint64_t integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

  std::string bytes(int column) const {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    return {data, data + sqlite3_column_bytes(statement_.get(), column)};
  }

 private:
  void check(int code) const {
    if (code != SQLITE_OK) throw journal_.failure(code);
  }

  int bind(int place, uint64_t value) {
    return sqlite3_bind_int64(statement_.get(), place, static_cast<int64_t>(value));
  }
  int bind(int place, std::string_view text) {
    return sqlite3_bind_text64(statement_.get(), place, text.data(), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  int bind(int place, ByteView blob) {
    return sqlite3_bind_blob64(statement_.get(), place, blob.data(), blob.size(), SQLITE_STATIC);
  }

  const Journal& journal_;
  std::scoped_lock<std::recursive_mutex> lock_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

Journal::Journal(const std::filesystem::path& folder)
    : path_(folder / "lotus.sqlite"), database_(nullptr, sqlite3_close) {
  std::error_code left_for_sqlite_to_report;
  std::filesystem::create_directories(folder, left_for_sqlite_to_report);
  sqlite3* opened = nullptr;
  const int code = sqlite3_open(path_.c_str(), &opened);
  database_.reset(opened);
  if (code != SQLITE_OK) throw failure(code);

  // The lock that the first transaction takes is kept until the file is closed.
  execute(
      "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
      "PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = 1048576; BEGIN EXCLUSIVE");
  prepare_format();
  execute("COMMIT");
}

void Journal::prepare_format() const {
  const auto ask = [&](const char* question) {
    Query query(*this, question);
    query.next_row();
    return query.bytes(0);
  };
  if (ask("SELECT count(*) FROM sqlite_schema") == "0") {
    execute(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}", kSchema,
                        kApplicationId, kVersion));
  }
  if (ask("PRAGMA application_id") != std::to_string(kApplicationId))
    throw bad_input("{}: it is another program's database", path_.string());
  if (const int version = std::stoi(ask("PRAGMA user_version")); version > kVersion) {
    throw bad_input("{}: made by a newer Grotto: its format is version {}, and this one reads {}",
                    path_.string(), version, kVersion);
  }
  if (ask("PRAGMA integrity_check(1)") != "ok") throw failure(SQLITE_CORRUPT);
  if (sqlite3_db_readonly(database_.get(), "main") != 0) throw failure(SQLITE_READONLY);
  execute(kOwnersTable);
}

void Journal::execute(const std::string& statements) const {
  const int code = sqlite3_exec(database_.get(), statements.c_str(), nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) throw failure(code);
}

void Journal::transact(const std::function<void()>& changes) const {
  const std::scoped_lock lock(mutex_);
  execute("BEGIN");
  try {
    changes();
    execute("COMMIT");
  } catch (...) {
    // It fails only if SQLite has rolled back by itself, as it does when the disk is full.
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

Error Journal::failure(int code) const {
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    return bad_input(
        "{}: the journal is damaged. Move it aside to start afresh, and abort this worker's jobs "
        "with `lotus-miner sealing abort`, since they will never be answered",
        path_.string());
  }
  if (code == SQLITE_BUSY) return {Cause::host, "{}: another daemon is using it", path_.string()};
  const int number = sqlite3_system_errno(database_.get());
  const bool has_reason = number != 0 && (code == SQLITE_CANTOPEN || code == SQLITE_IOERR);
  return {Cause::host, "{}: {}{}", path_.string(), sqlite3_errstr(code),
          has_reason ? ": " + std::system_category().message(number) : ""};
}

std::vector<JournalEntry> Journal::entries() const {
  std::vector<JournalEntry> entries;
  Query query(*this,
              "SELECT id, miner, sector, kind, starts, proof, error_code, error_message, "
              "coalesce(actor, miner) FROM calls LEFT JOIN owners USING (id) ORDER BY calls.rowid");
  while (query.next_row()) {
    const auto* kind = std::ranges::find(kProofKinds, query.bytes(3), kind_name);
    if (kind == kProofKinds.end())
      throw bad_input("{}: {} is no kind of proof", path_.string(), quote(query.bytes(3)));
    entries.push_back({query.bytes(0),
                       {query.integer(1), query.integer(2)},
                       *kind,
                       static_cast<unsigned>(query.integer(4)),
                       {},
                       query.integer(8)});
    if (query.is_null(6)) continue;
    const std::string proof = query.bytes(5);
    entries.back().result = {
        {proof.begin(), proof.end()}, static_cast<int>(query.integer(6)), query.bytes(7)};
  }
  return entries;
}

void Journal::add(const JournalEntry& entry) {
  transact([&] {
    Query(*this, "INSERT INTO calls (id, miner, sector, kind) VALUES (?, ?, ?, ?)", entry.uuid,
          entry.sector.miner, entry.sector.number, kind_name(entry.kind))
        .next_row();
    Query(*this, "INSERT INTO owners VALUES (?, ?)", entry.uuid, entry.owner).next_row();
  });
}

// SQLite would copy a bound value whole, so the row is made empty and then filled in place.
void Journal::add_input(const std::string& uuid, std::string_view params) {
  transact([&] {
    Query(*this, "INSERT INTO inputs VALUES (?, zeroblob(?))", uuid, params.size()).next_row();
    sqlite3* database = database_.get();
    sqlite3_blob* blob = nullptr;
    int code = sqlite3_blob_open(database, "main", "inputs", "params",
                                 sqlite3_last_insert_rowid(database), 1, &blob);
    if (code == SQLITE_OK)
      code = sqlite3_blob_write(blob, params.data(), static_cast<int>(params.size()), 0);
    sqlite3_blob_close(blob);
    if (code != SQLITE_OK) throw failure(code);
  });
}

std::optional<uint64_t> Journal::input_size(const std::string& uuid) const {
  Query query(*this, "SELECT length(params) FROM inputs WHERE id = ?", uuid);
  return query.next_row() ? std::optional(query.integer(0)) : std::nullopt;
}

std::string Journal::input(const std::string& uuid) const {
  Query query(*this, "SELECT params FROM inputs WHERE id = ?", uuid);
  return query.next_row() ? query.bytes(0) : "";
}

void Journal::count_start(const std::string& uuid) {
  Query(*this, "UPDATE calls SET starts = starts + 1 WHERE id = ?", uuid).next_row();
}

void Journal::set_result(const std::string& uuid, const CallResult& result) {
  Query(*this, "UPDATE calls SET proof = ?, error_code = ?, error_message = ? WHERE id = ?",
        ByteView(result.proof), result.code, result.message, uuid)
      .next_row();
}

void Journal::remove(const std::string& uuid) {
  Query(*this, "DELETE FROM calls WHERE id = ?", uuid).next_row();
}

}  // namespace grotto::lotus
