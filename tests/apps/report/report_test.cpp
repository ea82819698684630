#include <cmath>
#include <cstdlib>
#include <numeric>
#include <set>

#include "apps/report/drawing.hpp"
#include "apps/report/layout.hpp"
#include "apps/report/page.hpp"
#include "planted/io/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/fixtures.hpp"

namespace planted::report {
namespace {

using Style = Series::Style;
using testing::ScratchFolder;

std::vector<std::string> between(const std::string& text, const std::string& open,
                                 const std::string& close) {
  std::vector<std::string> found;
  for (auto at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    at += open.size();
    found.push_back(text.substr(at, text.find(close, at) - at));
  }
  return found;
}

Figure every_style(const std::vector<double>& x, const std::vector<double>& y) {
  Figure figure{.name = "styles", .x = {"x"}, .y = {"y"}, .verticals = {{2, "here"}}};
  for (int style = 0; style <= static_cast<int>(Style::Crosses); ++style) {
    figure.series.push_back({.style = static_cast<Style>(style),
                             .label = "style " + std::to_string(style),
                             .x = x,
                             .y = y,
                             .error = std::vector(x.size(), 0.1)});
    for (double& value : figure.series.back().y) value += style;
  }
  return figure;
}

Figure heat_map(std::size_t columns, std::size_t rows) {
  HeatMap map{.x = std::vector<double>(columns), .y = std::vector<double>(rows), .scale = {"z"}};
  std::iota(map.x.begin(), map.x.end(), 1);
  std::iota(map.y.begin(), map.y.end(), 1);
  for (std::size_t k = 0; k < columns * rows; ++k)
    map.values.push_back(k == 1 ? NAN : std::sqrt(k));
  return {.name = "map", .series = {{.x = {0, 50}, .y = {0, 50}}}, .heat_map = map};
}

TEST_CASE("a mean is rounded to its error") {
  CHECK(with_error(0.73412, 0.0112).plain() == "0.734 ± 0.011");
  CHECK(with_error(-1234.56, 78.9).plain() == "-1235 ± 79");
  CHECK(with_error(5794, 576).plain() == "5790 ± 580");
  CHECK(with_error(0.5, 0.0999).plain() == "0.50 ± 0.10");
  CHECK(with_error(-0.0001, 0.2).plain() == "0.00 ± 0.20");
  CHECK(with_error(0.25, 0).plain() == "0.25");
  CHECK(with_error(0.25, {}).plain() == "0.25");
  CHECK(with_error({}, 1).plain() == "–");
}

TEST_CASE("markup is read in the template and never in a value") {
  const Text text = prose("*{}* is `{}` at $x_i^2 = {}$", "<b>$a$*", "&{}", -1.5);
  CHECK(text.plain() == "<b>$a$* is &{} at x_i^2 = -1.5");
  CHECK(text.html() ==
        "<strong>&lt;b&gt;$a$*</strong> is <code>&amp;{}</code> at <math><msubsup><mi>x</mi>"
        "<mi>i</mi><mn>2</mn></msubsup><mo>=</mo><mn>−1.5</mn></math>");
  CHECK(prose(R"($\frac{1 - ρ}{\sqrt{N}}$)").plain() == "(1 - ρ)/√N");
  CHECK_THAT(prose("$∑_{i<j} a$").html(),
             ContainsSubstring("<munder><mo>∑</mo><mrow><mi>i</mi><mo>&lt;</mo>"));
  for (const char* broken : {"$x", "$x^$", "${x$", "$x}$", "{}", R"($\left(x$)"}) {
    CHECK_THROWS_AS(prose(broken), std::logic_error);
  }
  CHECK_THROWS_AS(prose("no place", 1), std::logic_error);
}

TEST_CASE("a table lines up in a terminal, whatever its cells hold") {
  const Table table{.header = {"method", prose("$Δ$")},
                    .rows = {{"a\x1b\n\xff"
                              "b",
                              with_error(1, 0.5)},
                             {"ρ", Text(10)},
                             {"last"}}};
  CHECK(to_text(table) ==
        "method            Δ\n"
        "a  b    1.00 ± 0.50\n"
        "ρ                10\n"
        "last\n");
  CHECK(between(to_html(table), "<td", "</td>").size() == 6);
}

TEST_CASE("a shell reads a command line back as its words") {
  const ScratchFolder folder;
  const std::vector<std::string> words{"printf",   "%s|", "a b",   "it's",
                                       "$HOME`x`", "",    "n=1:2", "*"};
  const std::string target = (folder.path() / "out").string();
  REQUIRE(std::system((shell_line(words) + " > " + shell_line({&target, 1})).c_str()) == 0);
  CHECK(read_file(target) == "a b|it's|$HOME`x`||n=1:2|*|");
}

TEST_CASE("a histogram is a density") {
  const Series bars = histogram(std::vector{0.0, 0.1, 1.0, 7.0}, 2, 0, 1);
  CHECK(bars.x == std::vector{0.25, 0.75});
  CHECK(bars.y == std::vector{1.0, 0.5});
  CHECK(thinned({.x = {0, 1, 2, 3, 4}, .y = {5, 6, 7, 8, 9}}, 3).y == std::vector<double>{5, 7, 9});
  CHECK(cell_edges(std::vector{1.0, 2.0, 4.0}, false) == std::vector{0.5, 1.5, 3.0, 5.0});
}

TEST_CASE("data that are empty, constant or not finite are still drawn") {
  const std::vector<double> broken{NAN, INFINITY};
  std::vector<Figure> figures{every_style({}, {}),
                              every_style({1}, {0}),
                              every_style({1, 2}, broken),
                              every_style(broken, {1, 2}),
                              heat_map(1, 1),
                              heat_map(2, 1),
                              heat_map(0, 0)};
  figures.push_back({.series = {{.x = {-1, 0}, .y = {1e9, 1e9}}}});
  for (Figure& figure : figures) {
    for (const bool log : {false, true}) {
      figure.x.log = figure.y.log = log;
      CHECK_THAT(render_all({&figure, 1})[0], ContainsSubstring("</svg>"));
    }
  }
  CHECK_THROWS_AS(render_all(std::vector<Figure>{{.series = {{.x = {1, 2}, .y = {1}}}}}),
                  std::logic_error);
}

TEST_CASE("the script redraws the figure from its CSV, and acts on no label") {
  const std::string label = GENERATE(
      as<std::string>(), "`touch marker`", "'''a\" `touch marker` \"", "END\n!touch marker\n#",
      "@data x_1^{2} 5%s \\n \\", "</text><script>&#x3c;]]>", "=1+2,\"");
  const ScratchFolder folder;
  Figure figure = every_style({1, 2, 3}, {1, NAN, 2});
  figure.name = "../" + label;
  figure.title = figure.x.label = figure.series[0].label = figure.verticals[0].label = label;
  figure.y.ticks = {{2, label}};
  const std::string svg = render_all({&figure, 1})[0];
  write_figure(figure, svg, folder.path());

  int shown = 0;
  for (std::string text : between(svg, "<text>", "</text>")) {
    for (const auto& [from, to] : {std::pair{"\u2060", ""}, {"&lt;", "<"}, {"&amp;", "&"}}) {
      for (auto at = text.find(from); at != std::string::npos; at = text.find(from)) {
        text.replace(at, std::string_view(from).size(), to);
      }
    }
    shown += text == one_line(label);
  }
  CHECK(shown == 5);
  CHECK_THAT(svg, !ContainsSubstring("<script") && !ContainsSubstring("]]>"));

  const std::string place = folder.path().string();
  REQUIRE(std::system(
              ("cd " + shell_line({&place, 1}) + " && rm *.svg && gnuplot -d *.gp").c_str()) == 0);
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    ++files;
    if (entry.path().extension() == ".svg") CHECK(read_file(entry.path()) == svg);
    if (entry.path().extension() == ".csv") CHECK_FALSE(read_file(entry.path()).starts_with('='));
  }
  CHECK(files == 3);
}

TEST_CASE("a page holds its figures, and no two share an id or a file") {
  const ScratchFolder folder;
  Page page("<i>title", "sub");
  page.contents();
  page.section("One");
  page.equations({R"(\hat{s}_i = \sign\left(\frac{1}{2}\right))"});
  page.figures({every_style({1, 2, 3}, {1, 3, 2}), every_style({1, 2, 3, 4}, {1, 3, NAN, 2})});
  page.figures({heat_map(4, 3), heat_map(40, 30)}, "<script>");
  page.code({"a < b"});
  const std::string html = read_file(page.write(folder.path()));

  CHECK(between(html, "<svg", "</svg>").size() == 4);
  CHECK(between(html, "<g", ">").size() == between(html, "</g", ">").size());
  CHECK_THAT(html, !ContainsSubstring("<script") && !ContainsSubstring("<i>") &&
                       !ContainsSubstring("http"));
  std::set<std::string> ids;
  for (const std::string quote : {"'", "\""}) {
    for (const std::string& id : between(html, " id=" + quote, quote)) CHECK(ids.insert(id).second);
  }
  for (const std::string& target : between(html, "href='#", "'")) CHECK(ids.contains(target));
  for (const char* name : {"styles.svg", "styles-2.csv", "map.gp", "map-2.svg"}) {
    CHECK(std::filesystem::exists(folder.path() / name));
  }

  Page next("<i>title");
  next.figure(heat_map(2, 2));
  folder.write("notes.csv", "mine");
  next.write(folder.path());
  const std::filesystem::directory_iterator files(folder.path());
  CHECK(std::distance(begin(files), end(files)) == 5);
  CHECK(read_file(folder.path() / "notes.csv") == "mine");
  next.figure({.name = "notes"});
  CHECK_THROWS_WITH(next.write(folder.path()), ContainsSubstring("notes.csv was not written by"));
  CHECK(read_file(folder.path() / "notes.csv") == "mine");
}

TEST_CASE("a page never replaces someone else's") {
  const ScratchFolder folder;
  const auto theirs = folder.write("index.html", "<p>mine</p>");
  CHECK_THROWS_WITH(Page("title").write(folder.path()),
                    ContainsSubstring("not written by planted"));
  CHECK(read_file(theirs) == "<p>mine</p>");
  CHECK_THROWS_AS(require_page_folder(theirs / "below", "title"), InputError);
}

}  // namespace
}  // namespace planted::report
