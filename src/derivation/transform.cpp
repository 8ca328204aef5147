#include "derivation/transform.h"

#include "backend/cpu/ntt.h"

namespace grotto::derivation {

// A vector as a matrix in row-major order, whose columns are transformed.
struct ColumnShape {
  Domain column;
  size_t columns;
  std::vector<uint32_t>
      places;  // Where each row's item goes in a column that is to be transformed.

  // The inverse transform is the forward one with its input's indices negated.
  ColumnShape(const Domain& domain, size_t rows, Direction direction)
      : column(Domain::covering(rows)), columns(domain.size() / rows), places(rows) {
    for (size_t row = 0; row < rows; ++row) {
      places[row] = reverse_bits(direction == Direction::forward ? row : (rows - row) % rows,
                                 column.log_size());
    }
  }

  size_t rows() const { return places.size(); }
};

namespace {

// Some neighbouring columns of such a matrix, as they lie in it.
template <class T>
class Slab {
 public:
  Slab(const ColumnShape& shape, const Source<T>& source, size_t first, size_t width)
      : shape_(shape), first_(first), width_(width), items_(shape.rows() * width) {
    parallel_for(shape_.rows(), [&](size_t i) { source(i * shape_.columns + first_, row(i)); });
  }

  void write(const ScratchFile& file) {
    for (size_t i = 0; i < shape_.rows(); ++i) file.write(i * shape_.columns + first_, row(i));
  }

  // Columns from the slab's `first` on, one after another, each in the order that a transform
  // takes.
  void take_columns(size_t first, std::span<T> into) {
    for_each_item(into.size(), [&](size_t i, size_t column) {
      into[column * shape_.rows() + shape_.places[i]] = row(i)[first + column];
    });
  }

  // Puts them back, from natural order.
  void put_columns(size_t first, std::span<const T> from) {
    for_each_item(from.size(), [&](size_t i, size_t column) {
      row(i)[first + column] = from[column * shape_.rows() + i];
    });
  }

 private:
  std::span<T> row(size_t index) { return std::span(items_).subspan(index * width_, width_); }

  void for_each_item(size_t count, const auto& body) const {
    const size_t columns = count / shape_.rows();
    parallel_for(shape_.rows(), [&](size_t i) {
      for (size_t column = 0; column < columns; ++column) body(i, column);
    });
  }

  const ColumnShape& shape_;
  size_t first_;
  size_t width_;
  LargeArray<T> items_;
};

// after ∘ F(before ∘ column) for each column, where an empty factor is left out.
void transform_columns(Crew& crew, PointBatch& batch, const Domain& column,
                       std::span<const Fr> before, std::span<Base> items,
                       std::span<const Fr> after) {
  batch.load(items);
  if (!before.empty()) batch.multiply(before);
  batch.transform(column);
  if (!after.empty()) batch.multiply(after);
  batch.store(items);
  crew.report(items.size() * Cost::kPointPass);
}

void transform_columns(Crew& crew, PointBatch& /*batch*/, const Domain& column,
                       std::span<const Fr> before, std::span<Fr> items, std::span<const Fr> after) {
  const cpu::Ntt ntt(column, Fr::one());
  parallel_ranges(items.size(), column.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end && !before.empty(); ++i) items[i] *= before[i];
    ntt.evaluate(items.subspan(begin, end - begin));
    for (size_t i = begin; i < end && !after.empty(); ++i) items[i] *= after[i];
  });
  crew.report(items.size() * Cost::kScalarPass);
}

// scale · root^(j·k) for item k of each column j, from column `first` on.
void fill_twiddles(const Fr& root, const Fr& scale, size_t first, size_t rows,
                   std::span<Fr> twiddles) {
  parallel_ranges(twiddles.size(), rows, [&](size_t begin, size_t end) {
    const Fr step = root.pow(first + begin / rows);
    twiddles[begin] = scale;
    for (size_t i = begin + 1; i < end; ++i) twiddles[i] = twiddles[i - 1] * step;
  });
}

}  // namespace

// Each transformed column is written as a row, which is the method's transposition.
template <class T>
void first_pass(Crew& crew, const Transform<T>& transform, const ScratchFile& halfway) {
  const Domain& domain = transform.domain;
  const ColumnShape shape(domain, longest_column(domain), transform.direction);
  const bool is_forward = transform.direction == Direction::forward;
  const Fr root = is_forward ? domain.root() : domain.root().inverse();
  const Fr scale = is_forward ? transform.scale : transform.scale * Fr(domain.size()).inverse();

  const auto transform_slab = [&](PointBatch& batch, size_t first, size_t width) {
    Slab<T> slab(shape, transform.input, first, width);
    std::optional<Slab<Fr>> weights;
    if (transform.weights) weights.emplace(shape, transform.weights, first, width);
    LargeArray<T> items(crew.sizes().batch_points);
    LargeArray<Fr> before(weights ? items.size() : 0);
    LargeArray<Fr> twiddles(items.size());
    for (size_t column = 0; column < width; column += items.size() / shape.rows()) {
      slab.take_columns(column, items);
      if (weights) weights->take_columns(column, before);
      fill_twiddles(root, scale, first + column, shape.rows(), twiddles);
      transform_columns(crew, batch, shape.column, before, std::span(items), twiddles);
      halfway.write((first + column) * shape.rows(), std::span(items));
    }
  };
  crew.share_ranges(shape.columns, crew.sizes().slab_points / shape.rows(), transform_slab);
}

template <class T>
void second_pass(Crew& crew, const Domain& domain, Direction direction, const Source<T>& halfway,
                 const ScratchFile& result) {
  const ColumnShape shape(domain, domain.size() / longest_column(domain), direction);
  const auto transform_slab = [&](PointBatch& batch, size_t first, size_t width) {
    Slab<T> slab(shape, halfway, first, width);
    LargeArray<T> items(crew.sizes().batch_points);
    for (size_t column = 0; column < width; column += items.size() / shape.rows()) {
      slab.take_columns(column, items);
      transform_columns(crew, batch, shape.column, {}, std::span(items), {});
      slab.put_columns(column, items);
    }
    slab.write(result);
  };
  crew.share_ranges(shape.columns, crew.sizes().slab_points / shape.rows(), transform_slab);
}

template void first_pass(Crew&, const Transform<Base>&, const ScratchFile&);
template void second_pass(Crew&, const Domain&, Direction, const Source<Base>&, const ScratchFile&);

void transform_scalars(Crew& crew, const ScratchFolder& scratch, const Transform<Fr>& transform,
                       const ScratchFile& result) {
  const ScratchFile halfway = scratch.temporary(transform.domain.size() * sizeof(Fr));
  first_pass(crew, transform, halfway);
  second_pass(crew, transform.domain, transform.direction, halfway.source<Fr>(), result);
}

void differentiate(Crew& crew, const ScratchFolder& scratch, const Domain& domain,
                   const Source<Fr>& values, const ScratchFile& result) {
  const ScratchFile coefficients = scratch.temporary(domain.size() * sizeof(Fr));
  transform_scalars(crew, scratch, {domain, Direction::inverse, values}, coefficients);
  transform_scalars(crew, scratch,
                    {domain, Direction::forward, coefficients.source<Fr>(), indices()}, result);
}

}  // namespace grotto::derivation
