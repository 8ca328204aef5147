#include "derivation/recipe.h"

#include "derivation/matrix_product.h"
#include "derivation/products.h"
#include "derivation/transform.h"
#include "derivation/trial.h"
#include "groth16/derived_key_writer.h"

namespace grotto::derivation {
namespace {

Source<Fr> reference_side(const Workshop& shop, Side side) {
  return side_of(shop.job.circuit, shop.job.reference, side);
}

std::string derivative_name(Side side) { return side == Side::a ? "da0" : "db0"; }

// K = -Σ (a₀ ∘ Db₀ + b₀ ∘ Da₀) · G
void find_constant(const Workshop& shop, const ScratchFile& result) {
  const Source<Fr> scalars = reference_side(shop, Side::a) * shop.scratch.source<Fr>("db0") +
                             reference_side(shop, Side::b) * shop.scratch.source<Fr>("da0");
  const Base constant = (-inner_product(shop.crew, shop.job.circuit.row_count, scalars,
                                        shop.scratch.source<Base>("g")))
                            .affine();
  result.write(0, std::span(&constant, 1));
}

void write_key(const Workshop& shop, const ScratchFile& result) {
  Base constant;
  shop.scratch.source<Base>("k")(0, {&constant, 1});
  const auto encode = [&](DerivedSection section, size_t first, std::span<uint8_t> encoded) {
    const Source<Base> source = shop.scratch.source<Base>(section == DerivedSection::g ? "g" : "l");
    const size_t count = encoded.size() / Base::kEncodedSize;
    parallel_ranges(count, 1 << 12, [&](size_t begin, size_t end) {
      std::vector<Base> points(end - begin);
      source(first + begin, points);
      uint8_t* next = &encoded[begin * Base::kEncodedSize];
      for (const Base& point : points) next = std::ranges::copy(point.encode(), next).out;
    });
    shop.crew.report(count * Cost::kEncoding);
  };
  const Job& job = shop.job;
  write_derived_key({job.circuit, job.key.verifying_key(), job.reference, constant, encode},
                    shop.crew.sizes().slab_points,
                    [&](uint64_t offset, ByteView bytes) { result.write(offset, bytes); });
}

// Nothing tells which step went wrong, so a key that fails takes all the steps' results with it.
void test_key(const Workshop& shop, const ScratchFile& /*result*/) {
  std::string fault = "a witness gives another point with it than with the plain key";
  try {
    if (passes_trial(shop, shop.scratch.path_of("key"), shop.scratch.source<Fr>("da0"),
                     shop.scratch.source<Fr>("db0")))
      return;
  } catch (const Error& error) {
    if (error.cause() != Cause::bad_derived_key) throw;
    fault = error.what();
  }
  shop.scratch.keep_only({});
  throw Error(Cause::bad_key,
              "the derived key failed its test and was discarded: {}; run `grotto params check`, "
              "and if the .params file is sound, suspect the GPU, the memory or the disk",
              fault);
}

void name_key(const Workshop& shop, const ScratchFile& /*result*/) {
  shop.scratch.move_out("key", shop.job.destination);
}

// docs/derived-keys.md has the formulas. L* gains one matrix at a time, so that no more than four
// vectors of points are on disk at once.
class Recipe {
 public:
  explicit Recipe(const Circuit& circuit)
      : circuit_(circuit), domain_(circuit.domain()), rows_(circuit.row_count) {
    const Fr over_n = Fr(domain_.size()).inverse();
    // G = F⁻¹H / n. It goes first because the time left is estimated from the pace so far, and the
    // derivatives, which the host computes, say nothing of the device's pace.
    add_transform("g", {}, Direction::inverse, over_n,
                  [](const Workshop& shop) { return Weighted{h_of(shop.job.key), {}}; });
    add_derivative(Side::a);
    add_derivative(Side::b);
    add({"k", {"g", "da0", "db0"}, sizeof(Base), 0, rows_ * Cost::kProduct, find_constant});
    // W = -F⁻¹(k ∘ H) / n
    add_transform("w", {}, Direction::inverse, -over_n,
                  [](const Workshop& shop) { return Weighted{h_of(shop.job.key), indices()}; });
    add_matrix("l-c", Matrix::c, "w", {});
    add_weights("u", Side::b);
    add_matrix("l-ca", Matrix::a, "u", "l-c");
    add_weights("v", Side::a);
    add_matrix("l", Matrix::b, "v", "l-ca");

    add({"key",
         {"g", "l", "k"},
         DerivedLayout::of(circuit).file_size(),
         0,
         (rows_ + circuit.variable_count()) * Cost::kEncoding,
         write_key});
    add({"test",
         {"key", "da0", "db0"},
         0,
         temporary_bytes_of_trial(circuit),
         cost_of_trial(circuit),
         test_key});
    add({"name", {"key", "test"}, 0, 0, 0, name_key});
  }

  std::vector<Step> steps() && { return std::move(steps_); }

 private:
  struct Weighted {
    Source<Base> points;
    Source<Fr> weights;
  };

  void add(Step step) { steps_.push_back(std::move(step)); }

  void add_derivative(Side side) {
    const uint64_t bytes = domain_.size() * sizeof(Fr);
    add({derivative_name(side),
         {},
         bytes,
         2 * bytes,
         4 * domain_.size() * Cost::kScalarPass,
         [side, domain = domain_](const Workshop& shop, const ScratchFile& result) {
           differentiate(shop.crew, shop.scratch, domain, reference_side(shop, side), result);
         }});
  }

  // Each pass is a step, since together these are most of the work.
  void add_transform(const std::string& name, std::vector<std::string> inputs, Direction direction,
                     const Fr& scale, const std::function<Weighted(const Workshop&)>& input) {
    const std::string halfway = name + "-half";
    const uint64_t bytes = domain_.size() * sizeof(Base);
    const uint64_t cost = domain_.size() * Cost::kPointPass;
    add({halfway, std::move(inputs), bytes, 0, cost,
         [=, domain = domain_](const Workshop& shop, const ScratchFile& result) {
           const auto [points, weights] = input(shop);
           first_pass<Base>(shop.crew, {domain, direction, points, weights, scale}, result);
         }});
    add({name,
         {halfway},
         bytes,
         0,
         cost,
         [=, domain = domain_](const Workshop& shop, const ScratchFile& result) {
           second_pass(shop.crew, domain, direction, shop.scratch.source<Base>(halfway), result);
         }});
  }

  // U = Db₀ ∘ G + F⁻¹(k ∘ F(b₀ ∘ G)), and V is the same with a₀.
  void add_weights(const std::string& name, Side side) {
    const std::string forward = name + "-f";
    const std::string back = name + "-dt";
    const std::string derivative = derivative_name(side);
    add_transform(forward, {"g"}, Direction::forward, Fr::one(), [=](const Workshop& shop) {
      return Weighted{shop.scratch.source<Base>("g"), reference_side(shop, side)};
    });
    add_transform(back, {forward}, Direction::inverse, Fr::one(), [=](const Workshop& shop) {
      return Weighted{shop.scratch.source<Base>(forward), indices()};
    });
    add({name,
         {derivative, "g", back},
         rows_ * sizeof(Base),
         0,
         rows_ * Cost::kProduct,
         [=](const Workshop& shop, const ScratchFile& result) {
           multiply_add(shop.crew, shop.job.circuit.row_count, shop.scratch.source<Fr>(derivative),
                        shop.scratch.source<Base>("g"), shop.scratch.source<Base>(back), result);
         }});
  }

  // Adds Mᵀ · weights to the sum `so_far`, or to the plain key's L if there is none yet.
  void add_matrix(const std::string& name, Matrix matrix, const std::string& weights,
                  const std::optional<std::string>& so_far) {
    add({name,
         {weights},
         circuit_.variable_count() * sizeof(Base),
         0,
         cost_of_transposed(circuit_, matrix),
         [=](const Workshop& shop, const ScratchFile& result) {
           add_transposed(shop.crew, shop.job.circuit, matrix, shop.scratch.source<Base>(weights),
                          so_far ? shop.scratch.source<Base>(*so_far) : l_of(shop.job.key), result);
         }});
    if (so_far) steps_.back().inputs.push_back(*so_far);
  }

  const Circuit& circuit_;
  Domain domain_;
  uint64_t rows_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> recipe(const Circuit& circuit) { return Recipe(circuit).steps(); }

}  // namespace grotto::derivation
