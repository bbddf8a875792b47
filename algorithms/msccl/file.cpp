#include "algorithms/msccl/file.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "util/strings.hpp"
#include "util/suggest.hpp"
#include "util/xml.hpp"

namespace collinfo::inline algorithms::msccl {
namespace {

struct CollectiveName {
  std::string_view name;
  Collective collective;
};

// The first name of each is RCCL's.
constexpr auto collective_names = std::to_array<CollectiveName>({
    {"allreduce", Collective::allreduce},
    {"allgather", Collective::allgather},
    {"alltoall", Collective::alltoall},
    {"reducescatter", Collective::reduce_scatter_block},
    {"reduce_scatter", Collective::reduce_scatter_block},
    {"reduce_scatter_block", Collective::reduce_scatter_block},
    {"broadcast", Collective::bcast},
    {"bcast", Collective::bcast},
    {"reduce", Collective::reduce},
    {"gather", Collective::gather},
    {"scatter", Collective::scatter},
    {"scan", Collective::scan},
});

constexpr int max_number = static_cast<int>(max_total_chunks);

std::string_view text_of(const XmlElement& element, std::string_view attribute) {
  const std::optional<std::string_view> text = element.find(attribute);
  if (!text) throw InputError("<{}> needs the attribute {}", element.name, attribute);
  return trimmed(*text);
}

int parse_number(std::string_view what, std::string_view text, int min, int max) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < min || value > max) {
    throw InputError("{} must be from {} to {}, not {}", what, min, max, in_quotes(text));
  }
  return value;
}

int number_of(const XmlElement& element, std::string_view attribute, int min, int max,
              std::optional<int> if_absent = {}) {
  const std::optional<std::string_view> text = element.find(attribute);
  if (if_absent && !text) return *if_absent;
  return parse_number(attribute, text ? trimmed(*text) : text_of(element, attribute), min, max);
}

// Most attributes have defaults, so a misspelled one would go unnoticed.
void require_known(const XmlElement& element, std::initializer_list<std::string_view> names) {
  for (const XmlElement::Attribute& attribute : element.attributes) {
    if (std::find(names.begin(), names.end(), attribute.name) != names.end()) continue;
    throw InputError(unknown_name("attribute", attribute.name, names));
  }
}

void require_next(const XmlElement& element, std::string_view attribute, std::size_t next) {
  const int expected = static_cast<int>(next);
  const int given = number_of(element, attribute, 0, max_number, expected);
  if (given == expected) return;
  throw InputError("<{}> has {}=\"{}\" where {} comes next", element.name, attribute, given, next);
}

class FileReader final : public XmlVisitor {
 public:
  void visit(const XmlElement& element) override {
    constexpr std::array<std::string_view, 4> levels = {"algo", "gpu", "tb", "step"};
    if (element.depth >= std::ssize(levels)) throw InputError("a <step> holds no elements");
    if (element.name != levels[element.depth]) {
      throw InputError("expected <{}>, not {}", levels[element.depth], in_quotes(element.name));
    }
    constexpr std::array readers = {&FileReader::read_algo, &FileReader::read_gpu,
                                    &FileReader::read_block, &FileReader::read_step};
    (this->*readers[element.depth])(element);
  }

  File finish() {
    for (Rank rank = 0; rank < file_.ranks(); ++rank) {
      if (!seen_[rank]) throw InputError("there is no <gpu id=\"{}\">", rank);
      for (const ThreadBlock& block : file_.gpus[rank].blocks) {
        for (const Step& step : block.steps) check_dependency(file_.gpus[rank], step);
      }
    }
    if (!root_ && possible_roots_.size() == 1) root_ = possible_roots_.front();
    file_.root = traits(file_.collective).rooted() ? root_.value_or(0) : 0;
    return std::move(file_);
  }

 private:
  // msccl-tools' synthesizer calls a rooted collective "custom", and has it and its root only in
  // the name: "Gather(n=4,root=1)-Line(n=4)-steps=3".
  void read_algo(const XmlElement& element) {
    const std::string_view name = element.find("name").value_or("");
    std::string collective = normalized(text_of(element, "coll"));
    if (collective == "custom" && name.find("(n=") != std::string_view::npos) {
      collective = normalized(name.substr(0, name.find('(')));
    }
    file_.collective =
        collective_names[index_of_name("collective", collective, names_in(collective_names))]
            .collective;
    const Rank ranks = number_of(element, "ngpus", 2, max_ranks);
    file_.gpus.resize(ranks);
    seen_.resize(ranks);
    file_.in_place = number_of(element, "inplace", 0, 1, 0) == 1;

    const int chunks = number_of(element, "nchunksperloop", 1, max_number / ranks);
    const int blocks = std::max(file_.input_chunks(), file_.output_chunks());
    if (chunks % blocks != 0) {
      throw InputError("nchunksperloop of {} must be a multiple of ngpus, not {}", collective,
                       chunks);
    }
    file_.chunks = chunks / blocks;

    if (element.find("root")) {
      root_ = number_of(element, "root", 0, ranks - 1);
    } else if (const std::size_t at = name.find(",root="); at != std::string_view::npos) {
      const std::string_view rest = name.substr(at + 6);
      root_ = parse_number("the root in the name", rest.substr(0, rest.find(')')), 0, ranks - 1);
    }
  }

  void read_gpu(const XmlElement& element) {
    require_known(element, {"id", "i_chunks", "o_chunks", "s_chunks"});
    rank_ = number_of(element, "id", 0, file_.ranks() - 1);
    if (seen_[rank_]) throw InputError("a second <gpu id=\"{}\">", rank_);
    seen_[rank_] = true;
    connections_.clear();
    file_.gpus[rank_].scratch_chunks = number_of(element, "s_chunks", 0, max_number, 0);
    if ((buffer_chunks_ += file_.indices(rank_)) > max_total_chunks) {
      throw InputError("all ranks' buffers may have at most {} chunks", grouped(max_total_chunks));
    }
    const Flow flow = traits(file_.collective).flow;
    const bool spreads = flow == Flow::bcast || flow == Flow::scatter;
    if (number_of(element, spreads ? "i_chunks" : "o_chunks", 0, max_number, 0) > 0) {
      possible_roots_.push_back(rank_);
    }
  }

  void read_block(const XmlElement& element) {
    require_known(element, {"id", "send", "recv", "chan"});
    std::vector<ThreadBlock>& blocks = file_.gpus[rank_].blocks;
    if (blocks.size() == max_thread_blocks) {
      throw InputError("a rank may have at most {} thread blocks", grouped(max_thread_blocks));
    }
    require_next(element, "id", blocks.size());
    const int channel = number_of(element, "chan", 0, max_number, 0);
    const auto peer = [&](std::string_view direction) {
      const Rank other = number_of(element, direction, no_rank, file_.ranks() - 1, no_rank);
      if (other == rank_) throw InputError("{} names the thread block's own rank", direction);
      if (other != no_rank && !connections_.insert({direction == "send", other, channel}).second) {
        throw InputError("another thread block also has {}=\"{}\" on channel {}", direction, other,
                         channel);
      }
      return other;
    };
    blocks.push_back({peer("send"), peer("recv"), channel, static_cast<int>(element.line)});
  }

  void read_step(const XmlElement& element) {
    require_known(element, {"s", "type", "srcbuf", "srcoff", "dstbuf", "dstoff", "cnt", "depid",
                            "deps", "hasdep"});
    ThreadBlock& block = file_.gpus[rank_].blocks.back();
    require_next(element, "s", block.steps.size());
    Step step{.type = &step_type(text_of(element, "type")), .line = static_cast<int>(element.line)};
    // With instances or remapped scratch, the synthesizer mistakes some receives for reductions.
    if (step.type->name == "rrc" && !traits(file_.collective).reduces())
      step.type = &step_type("r");
    if (step.type->name != "nop") step.chunks = number_of(element, "cnt", 1, max_number, 1);
    if (++steps_ > max_steps || (moved_chunks_ += step.chunks) > max_total_chunks) {
      throw InputError("a file may have at most {} steps, whose cnt add up to at most {}",
                       grouped(max_steps), grouped(max_total_chunks));
    }
    if (step.type->reads_source) step.source = read_place(element, "srcbuf", "srcoff", step.chunks);
    if (step.type->writes_target)
      step.target = read_place(element, "dstbuf", "dstoff", step.chunks);
    step.after_block = number_of(element, "depid", -1, max_thread_blocks - 1, -1);
    if (step.after_block >= 0) step.after_step = number_of(element, "deps", 0, max_number);
    if (step.type->sends && block.send == no_rank) {
      throw InputError("the step sends, but its thread block has no send peer");
    }
    if (step.type->receives && block.recv == no_rank) {
      throw InputError("the step receives, but its thread block has no recv peer");
    }
    if (step.type->reduces && !traits(file_.collective).reduces()) {
      throw InputError("{} has no reductions", name_of(file_.collective));
    }
    block.steps.push_back(step);
  }

  // A step also has the attributes that its type does not use, with a peer's places or with -1.
  Place read_place(const XmlElement& element, std::string_view buffer_attribute,
                   std::string_view offset_attribute, int chunks) const {
    const std::string_view buffer = text_of(element, buffer_attribute);
    if (buffer != "i" && buffer != "o" && buffer != "s") {
      throw InputError("{} must be i, o or s, not {}", buffer_attribute, in_quotes(buffer));
    }
    const int offset = number_of(element, offset_attribute, 0, max_number);
    const int length = buffer == "i"   ? file_.input_chunks()
                       : buffer == "o" ? file_.output_chunks()
                                       : file_.gpus[rank_].scratch_chunks;
    // The synthesizer can put the scratch chunks behind the output's, as File::index does.
    const int behind = buffer == "o" && !file_.in_place ? file_.gpus[rank_].scratch_chunks : 0;
    if (offset + chunks > length + behind) {
      throw InputError("chunk {} lies outside rank {}'s buffer {}, which has {}",
                       offset + chunks - 1, rank_, buffer, length);
    }
    return {buffer.front(), offset};
  }

  static void check_dependency(const Gpu& gpu, const Step& step) {
    if (step.after_block < 0) return;
    if (step.after_block < std::ssize(gpu.blocks) &&
        step.after_step < std::ssize(gpu.blocks[step.after_block].steps)) {
      return;
    }
    throw InputError("line {}: its rank has no step {} of thread block {} to wait for", step.line,
                     step.after_step, step.after_block);
  }

  File file_;
  std::optional<Rank> root_;
  std::vector<Rank> possible_roots_;
  std::vector<bool> seen_;
  Rank rank_ = 0;
  std::set<std::tuple<bool, Rank, int>> connections_;
  Count steps_ = 0;
  Count buffer_chunks_ = 0;
  Count moved_chunks_ = 0;
};

std::string format_gpu(const File& file, Rank rank) {
  const Gpu& gpu = file.gpus[rank];
  std::set<std::pair<int, int>> awaited;
  for (const ThreadBlock& block : gpu.blocks) {
    for (const Step& step : block.steps) awaited.emplace(step.after_block, step.after_step);
  }
  std::string xml =
      fmt::format("  <gpu id=\"{}\" i_chunks=\"{}\" o_chunks=\"{}\" s_chunks=\"{}\">\n", rank,
                  file.has_input(rank) ? file.input_chunks() : 0,
                  file.needs_result(rank) ? file.output_chunks() : 0, gpu.scratch_chunks);
  for (int id = 0; const ThreadBlock& block : gpu.blocks) {
    xml += fmt::format("    <tb id=\"{}\" send=\"{}\" recv=\"{}\" chan=\"{}\">\n", id, block.send,
                       block.recv, block.channel);
    for (int number = 0; const Step& step : block.steps) {
      xml += fmt::format(
          "      <step s=\"{}\" type=\"{}\" srcbuf=\"{}\" srcoff=\"{}\" dstbuf=\"{}\" "
          "dstoff=\"{}\" cnt=\"{}\" depid=\"{}\" deps=\"{}\" hasdep=\"{:d}\"/>\n",
          number, step.type->name, step.source.buffer, step.source.chunk, step.target.buffer,
          step.target.chunk, step.chunks, step.after_block, step.after_step,
          awaited.contains({id, number}));
      ++number;
    }
    xml += "    </tb>\n";
    ++id;
  }
  return xml + "  </gpu>\n";
}

}  // namespace

const StepType& step_type(std::string_view name) {
  for (const StepType& type : step_types) {
    if (type.name == name) return type;
  }
  throw InputError(unknown_name("step type", name, names_in(step_types)));
}

int File::input_chunks() const {
  const Flow flow = traits(collective).flow;
  const bool has_blocks =
      flow == Flow::scatter || flow == Flow::alltoall || flow == Flow::reduce_scatter;
  return has_blocks ? ranks() * chunks : chunks;
}

int File::output_chunks() const {
  const Flow flow = traits(collective).flow;
  const bool has_blocks = flow == Flow::gather || flow == Flow::alltoall || flow == Flow::allgather;
  return has_blocks ? ranks() * chunks : chunks;
}

bool File::has_input(Rank rank) const {
  return rank == root || (collective != Collective::bcast && collective != Collective::scatter);
}

bool File::needs_result(Rank rank) const {
  if (collective == Collective::bcast) return rank != root;
  return rank == root || (collective != Collective::reduce && collective != Collective::gather);
}

int File::index(Rank rank, Place place) const {
  const int input = input_chunks();
  const int output = output_chunks();
  const int both = in_place ? std::max(input, output) : input + output;
  if (place.buffer == 's') return both + place.chunk;
  if (!in_place) return (place.buffer == 'i' ? 0 : input) + place.chunk;
  // The shorter buffer is the rank's own block of the longer.
  return ((place.buffer == 'i' ? input : output) < both ? rank * chunks : 0) + place.chunk;
}

File parse_file(std::string_view xml) {
  FileReader reader;
  read_xml(xml, reader);
  return reader.finish();
}

std::string format_file(const File& file, std::string_view name) {
  const auto* known = std::find_if(
      collective_names.begin(), collective_names.end(),
      [&file](const CollectiveName& one) { return one.collective == file.collective; });
  int channels = 1;
  for (const Gpu& gpu : file.gpus) {
    for (const ThreadBlock& block : gpu.blocks) channels = std::max(channels, block.channel + 1);
  }
  std::string xml = fmt::format(
      "<algo name=\"{}\" proto=\"Simple\" nchannels=\"{}\" nchunksperloop=\"{}\" ngpus=\"{}\" "
      "coll=\"{}\" inplace=\"{:d}\" outofplace=\"{:d}\" minBytes=\"0\" maxBytes=\"0\"{}>\n",
      name, channels, std::max(file.input_chunks(), file.output_chunks()), file.ranks(),
      known->name, file.in_place, !file.in_place,
      traits(file.collective).rooted() ? fmt::format(" root=\"{}\"", file.root) : "");
  for (Rank rank = 0; rank < file.ranks(); ++rank) xml += format_gpu(file, rank);
  return xml + "</algo>\n";
}

}  // namespace collinfo::inline algorithms::msccl
