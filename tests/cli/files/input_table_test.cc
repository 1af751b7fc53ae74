// Files as people save them give the table that the clean file does.

#include "ainode/cli/files/input_table.h"

#include "tests/support/database.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> load(std::string_view content, FileOptions options = {}) {
  const TempFolder folder;
  options.path = folder.write("sales [1].csv", content);
  const Database db;
  load_input(db, options);
  db.execute("SET TimeZone = 'UTC'");
  return db.rows("FROM input");
}

std::string refusal_of(std::string_view content, const FileOptions& options = {}) {
  return error_of([&] { load(content, options); });
}

// Of Latin-1 text.
std::string in_utf16(std::string_view text, bool is_little_endian) {
  std::string wide = is_little_endian ? "\xff\xfe" : "\xfe\xff";
  for (const char byte : text)
    wide += is_little_endian ? std::string{byte, '\0'} : std::string{'\0', byte};
  return wide;
}

TEST(InputTable, AQuoteThatWouldSwallowRowsIsRefusedWithItsLine) {
  std::string rows = "id,t,y\n";
  for (int t = 0; t < 1000; ++t) rows += formatted("a,{},1\n", t);
  EXPECT_THAT(refusal_of(rows + "\"b,1,1\nb,2,1\nb,3,1\n"), HasSubstr("line 1002 opens a cell"));
  EXPECT_THAT(refusal_of(rows + "\"b,1,1\nb,2,1\nb\",3,1\n"), HasSubstr("line 1002 opens a cell"));
  EXPECT_THAT(refusal_of(rows + "\"b, c,1,1\nb,2,1\nb\",3,1\n"), HasSubstr("line 1002 opens"));
  EXPECT_THAT(refusal_of(rows + "b,1,1\nb,2,\"1"), HasSubstr("line 1003 opens a cell"));
  EXPECT_EQ(load(rows + "12\" pizza,1,1\n\"two\nlines\",1,1\n\"a \"\"b\"\"\",1,1\n").size(), 1003);
}

TEST(InputTable, NoneIsACategoryExceptAmongManyNumbers) {
  const FileOptions options{.arguments = {{"value_col", "y"}},
                            .lists = {{"future_covariate_cols", {"x"}}}};
  EXPECT_THAT(load("t,y,x\n1,1,none\n2,1,tv\n3,1,NA\n4,1,\n", options),
              ElementsAre("1 | 1.0 | none", "2 | 1.0 | tv", "3 | 1.0 | NA", "4 | 1.0 | NULL"));
  EXPECT_THAT(load("t,y,x\n1,1,none\n2,1,10\n", options),
              ElementsAre("1 | 1.0 | none", "2 | 1.0 | 10"));
  std::string temperatures = "t,y,x\n0,1,None\n";
  for (int t = 1; t < 30; ++t) temperatures += formatted("{},1,{}\n", t, t);
  EXPECT_EQ(load(temperatures, options).front(), "0 | 1.0 | NULL");
}

TEST(InputTable, SavedFormsGiveTheCleanTable) {
  const std::string latin =
      "id\tday\tunits\nCaf\xe9\t2025-01-12\t1234.5\nCaf\xe9\t2025-01-13\t\nCaf\xe9\t2025-01-14\t-"
      "7\n";
  const std::vector<std::string> forms = {
      "id,day,units\nCafé,2025-01-12,1234.5\nCafé,2025-01-13,\nCafé,2025-01-14,-7",
      in_utf16(latin, true),
      in_utf16(latin, false),
      "\ufeffID;Day;UNITS\r\nCafé;12.01.2025;1.234,5\r\nCafé;13.01.2025;NA\r\nCafé;14.01.2025;-"
      "7\r\n",
      "sep=|\rid|day|units\rCafe\u0301|1/12/25|1 234.50\rCafé|1/13/25|#N/A\rCafé|1/14/25|7-\r",
      "Sales report,,\nExported,2025-02-01,\n\nid,day,units\n,,(kg)\n\n Café ,\"Jan 12, "
      "2025\",\"$1,234.50\"\n,,\n"
      "Café,13-Jan-25,-\nid,day,units\nCafé,Tue 14th January 2025,(7)\nTotal,,1227.5\n\nSource: "
      "the till\n",
      ",id,day,units\n0,Café,20250112,1.2345e3\n1,Café,20250113,nan\n2,Café,20250114,\u22127\n",
      "id;day;units;\nCafé;45669;1'234.5;\nCafé;45670;;\nCafé;45671;-7;\n",
      "\"id\",\"day\",\"units\",\"note\"\n\"Café\",\"2025/01/12 00:00\",\"1234.5\",\"a "
      "\"\"b\"\"\nc;d\"\n"
      "Café,2025/01/13 12:00 AM,null,\nCafé,2025-01-14T00:00:00.000,-7,\n"};
  for (const std::string& form : forms) {
    SCOPED_TRACE(form);
    EXPECT_THAT(load(form), ElementsAre("2025-01-12 | 1234.5 | Café", "2025-01-13 | NULL | Café",
                                        "2025-01-14 | -7.0 | Café"));
  }
}

TEST(InputTable, AnEncodingIsNeverGuessed) {
  const std::string latin = "id,t,y\r\nBar,1,1\r\nCaf\xe9,1,2\r\n";
  const auto is_clean = ElementsAre("1 | 1.0 | Bar", "1 | 2.0 | Café");
  EXPECT_THAT(refusal_of(latin),
              AllOf(HasSubstr("line 3 is not UTF-8"), HasSubstr("--encoding windows-1252")));
  EXPECT_THAT(load(latin, {.encoding = "windows-1252"}), is_clean);
  EXPECT_THAT(refusal_of(latin, {.encoding = "western"}), HasSubstr("unknown --encoding"));

  const std::string unmarked = in_utf16(latin, true).substr(2);
  EXPECT_THAT(refusal_of(unmarked), HasSubstr("--encoding"));
  EXPECT_THAT(refusal_of(in_utf16("t,y\n1,1\n", true).substr(2)), HasSubstr("--encoding utf-16le"));
  EXPECT_THAT(load(unmarked, {.encoding = "utf-16le"}), is_clean);
  EXPECT_THAT(refusal_of(in_utf16(latin, false) + "x"), HasSubstr("line 4 is not UTF-16"));
}

TEST(InputTable, ALongFileIsDecodedToItsEnd) {
  std::string rows = "id,t,y\n";
  for (int t = 0; t < 30'000; ++t) rows += formatted("€€€€€€€€€€,{},1\n", t);
  EXPECT_EQ(load(rows).back(), "29999 | 1.0 | €€€€€€€€€€");
  EXPECT_THAT(refusal_of(rows + "\x80,1,1\n"), HasSubstr("line 30002 is not UTF-8"));
}

TEST(InputTable, ReadsPeriodsAndTimesOfDay) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"2025-03", "2025-03-01"},
      {"Mar-25", "2025-03-01"},
      {"03/2025", "2025-03-01"},
      {"2025Q3", "2025-07-01"},
      {"Q4 1969", "1969-10-01"},
      {"2026-W01", "2025-12-29"},
      {"2025年3月4日", "2025-03-04"},
      {"3/14/2025 1:05 PM", "2025-03-14 13:05:00"},
      {"2025-03-14T10:00:00.25+05:30", "2025-03-14 04:30:00.25+00"},
      {"17", "17"}};
  for (const auto& [spelled, plain] : cases) {
    EXPECT_THAT(load(formatted("time,y\n{},1\n", spelled)), ElementsAre(plain + " | 1.0"));
  }
  EXPECT_THAT(load("Date,Time,kW\n2025-01-01,23:30,1\n"), ElementsAre("2025-01-01 23:30:00 | 1.0"));
  EXPECT_THAT(load("t,y\n14_3_2025 10h30,1\n", {.date_format = "%d_%m_%Y %Hh%M"}),
              ElementsAre("2025-03-14 10:30:00 | 1.0"));
}

TEST(InputTable, WhatIsAmbiguousNamesItsFlag) {
  const std::string dates = "day,y\n01/02/2025,1\n01/03/2025,2\n";
  EXPECT_THAT(refusal_of(dates),
              AllOf(HasSubstr("line 2 has '01/02/2025'"), HasSubstr("--date-format dmy")));
  EXPECT_EQ(load(dates, {.date_format = "dmy"}).back(), "2025-03-01 | 2.0");
  EXPECT_EQ(load(dates, {.date_format = "mdy"}).back(), "2025-01-03 | 2.0");

  const std::string numbers = "t;y\n1;987\n2;1.234\n";
  EXPECT_THAT(refusal_of(numbers), AllOf(HasSubstr("line 3 has '1.234'"), HasSubstr("--decimal")));
  EXPECT_EQ(load(numbers, {.decimal_mark = ','}).back(), "2 | 1234.0");

  EXPECT_THAT(refusal_of("day,units,price\n2025-01-01,1,2\n"),
              HasSubstr("(units, price); choose with --value-col"));
}

TEST(InputTable, ABadCellIsNamedWithItsLine) {
  const std::string start = "A title\n\nday,y\n2025-01-01,1\n2025-01-02,2\n";
  EXPECT_THAT(refusal_of(start + "2025-01-03,3o\n"), HasSubstr("line 6 has '3o' in 'y'"));
  EXPECT_THAT(refusal_of(start + "2025-02-30,3\n"), HasSubstr("line 6 has '2025-02-30' in 'day'"));
  EXPECT_THAT(refusal_of(start + ",77\n2025-01-04,4\n"),
              HasSubstr("line 6 has '77' in 'y' and no time"));
  EXPECT_THAT(refusal_of(start + "2025-01-03,1,234\n"), HasSubstr("line 6"));
  EXPECT_THAT(refusal_of("t,y,unused\n1,1,a\n2,2,b\n3,1,234,c\n"), HasSubstr("line 4"));
  EXPECT_THAT(refusal_of("day,y\n2025-01-01,l\n2025-01-02,2\n2025-01-03,2\n"),
              HasSubstr("line 2 has 'l'"));
  EXPECT_THAT(refusal_of(start, {.arguments = {{"value_col", "yy"}}}),
              HasSubstr("the nearest is 'y'"));
  EXPECT_THAT(refusal_of(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_of("day,y\n"), HasSubstr("no row"));
}

TEST(InputTable, ReadsWhatExportsAddToATime) {
  const std::vector<std::pair<std::string, std::string>> last_rows = {
      {"Datum;Uhrzeit;kWh\n13.01.2025;23:30-23:45;1\n13.01.2025;23:45 - 24:00;2\n",
       "2025-01-13 23:45:00 | 2.0"},
      {"date,hour,load\n2025-01-01,5,1\n2025-01-01,6,2\n", "2025-01-01 06:00:00 | 2.0"},
      {"year,month,sales\n2009,9,1\n2009,10,2\n", "2009-10-01 | 2.0"},
      {"week,v\n202501,1\n202502,2\n", "2025-01-06 | 2.0"},
      {"year,v\n2010-11,1\n2011-12,2\n", "2011 | 2.0"},
      {"date,v\n2025/1/1 下午 01:00,\" $-  \"\n", "2025-01-01 13:00:00 | 0.0"},
      {"year\tvalue\n1\t2001\t10\n2\t2002\t20\n", "2002 | 20.0"}};
  for (const auto& [content, row] : last_rows) EXPECT_EQ(load(content).back(), row);
  EXPECT_THAT(load("t,y\n1,75\n1,10\n", {.arguments = {{"duplicates", "last"}}}),
              ElementsAre("1 | 10.0"));
}

TEST(InputTable, WhatWouldBeMisreadIsRefused) {
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"date,v\n10-Mar,1\n11-Mar,2\n", "line 2 has '10-Mar'"},
      {"date,v\nMar 10,1\nMar 11,2\n", "four digits"},
      {"date,v\n25-03-13,1\n25-03-14,2\n", "--date-format dmy, mdy or ymd"},
      {"date,v\n2025-01-01,1,200\n2025-01-02,1,350\n2025-01-03,980\n", "cannot read line 2"},
      {"store,date,v\nSummit,2025-02-28,3\nSummit,2025-02-29,4\nSummit,2025-03-01,4\n", "line 3"},
      {"Monat;v\nDez 2024;9\nJan 2025;1\nFeb 2025;2\nMar 2025;2\n", "line 2 has 'Dez 2024'"},
      {"date,v\n2025-01-01,1\n2025-01-02,1\ndate,cost\n2025-01-03,9\n", "a second table"},
      {"date,v\n2020-01,1\n2020-02,1\n2020-03,1\n2020 Q1,3\n2020 Q3,3\n", "mixes short periods"}};
  for (const auto& [content, cause] : refusals) EXPECT_THAT(refusal_of(content), HasSubstr(cause));
  EXPECT_THAT(refusal_of("date,v\n01/02/2025,1\n13/02/2025,3\n", {.date_format = "%m/%d/%Y"}),
              HasSubstr("line 3"));
}

TEST(InputTable, TimesAcrossTheTopGiveTheLongTable) {
  const auto is_long =
      ElementsAre("2025-01-01 | 1.0 | A", "2025-02-01 | NULL | A", "2025-03-01 | 3.0 | A",
                  "2025-01-01 | 4.0 | B", "2025-02-01 | 5.0 | B", "2025-03-01 | 6.0 | B");
  for (const char* content : {"store,2025-01,2025-02,2025-03\nA,1,,3\nB,4,5,6\n",
                              "Sales\n\nshop;size;Jan-25;Feb-25;Mar-25;Total\nA;0,5;1;...;3;4\nB;1,"
                              "5;4;5;6;15\n\nSource: the till\n",
                              "geo,2025M01,2025M02,2025M03,2025 Q1\nA,1 p,: c,3,4\nB,4,5,6*,15\n",
                              "shop,Year,Jan,Feb,Mar,Avg\nA,2025,1,***,3,2\nshop,Year,Jan,Feb,Mar,"
                              "Avg\nB,2025,4,5,6,5\n"}) {
    EXPECT_THAT(load(content), is_long) << content;
  }
  EXPECT_EQ(
      load(
          "Country,Code,2022 [YR2022],2023 [YR2023],2024 [YR2024]\nA,a,1,2,3\nB,b,2001,2002,2003\n")
          .back(),
      "2024 | 2003.0 | B");
  EXPECT_EQ(load("Country,2021,2022,2023 (p),2024*\nA,1,2,3,4\n").back(), "2024 | 4.0");
  EXPECT_EQ(load("shop,2024,,2025,\n,Q3,Q4,Q1,Q2\nA,1,2,3,4\n").back(), "2025-04-01 | 4.0");
  EXPECT_EQ(load("Month,2023,2024,2025\nJan,1,2,3\nFeb,4,5,6\n").back(), "2025-02-01 | 6.0");
  EXPECT_EQ(load("Year,Q1,Q2,Q3,Q4\n2024,1,2,3,4\n2025,5,6,7,8\n").back(), "2025-10-01 | 8.0");
  EXPECT_EQ(load("date,06:00,12:00,18:00\n2025-01-13,1,2,3\n2025-01-14,4,5,6\n").back(),
            "2025-01-14 18:00:00 | 6.0");
}

TEST(InputTable, ColumnsThatOnlyLookLikeTimesStayColumns) {
  EXPECT_THAT(refusal_of("date,2001,2002,2003\n2025-01-13,1,2,3\n"), HasSubstr("--value-cols"));
  EXPECT_THAT(
      load("Year,Q1,Q2,Q3,Q4,Annual\n2024,1,2,3,4,10\n", {.arguments = {{"value_col", "Annual"}}}),
      ElementsAre("2024 | 10.0"));
  EXPECT_THAT(refusal_of("year,M1,M2,M3\n2024,1,2,3\n2025,4,5,6\n"), HasSubstr("--value-cols"));
  EXPECT_THAT(load("week,2023,2024,2025\n1,1,2,3\n", {.lists = {{"value_cols", {"2023", "2024"}}}}),
              ElementsAre("1 | 1.0 | 2.0"));
}

TEST(InputTable, ATimeMayBeSplitOverColumnsOrBeAnInterval) {
  const std::vector<std::pair<std::string, std::string>> last_rows = {
      {"YEAR,WEEK,n\n2024,52,1\n2025,1,2\n", "2024-12-30"},
      // 2025 has no ISO week 53, so these are the CDC's weeks, which start on Sunday.
      {"MMWR Year,MMWR Week,n\n2025,53,1\n2026,1,2\n", "2026-01-04"},
      {"Jahr;Quartal;n\n2024;Q4;1\n2025;Q2;2\n", "2025-04-01"},
      {"Year,Period,Value\n2024,M12,1\n2025,M01,2\n", "2025-01-01"},
      {"year,month,n\n2024,December,1\n2025,January,2\n", "2025-01-01"},
      {"YR,MO,DY,HR,minute,n\n2025,1,13,5,0,1\n2025,1,13,5,30,2\n", "2025-01-13 05:30:00"},
      {"YEAR,DOY,n\n2024,365,1\n2024,366,2\n", "2024-12-31"},
      {"date,hours,n\n2025-01-13,00:00-06:00,1\n2025-01-13,06:00-12:00,2\n", "2025-01-13 06:00:00"},
      {"date,Hour Ending,n\n2025-01-13,23,1\n2025-01-13,24,2\n", "2025-01-14 00:00:00"},
      {"t,n\n2025-01-06/2025-01-12,1\n2025-01-13/2025-01-19,2\n", "2025-01-13"},
      {"t,n\n1/6/2025 to 1/12/2025,1\n1/13/2025 to 1/19/2025,2\n", "2025-01-13"},
      {"t,n\n13.01.2025 22:00 - 13.01.2025 23:00,1\n13.01.2025 23:00 (CET) - 14.01.2025 00:00 "
       "(CET),2\n",
       "2025-01-13 23:00:00"},
      {"t,n\n2025-01-13 - 09:00,1\n2025-01-13 - 10:00,2\n", "2025-01-13 10:00:00"}};
  for (const auto& [content, time] : last_rows)
    EXPECT_EQ(load(content).back(), time + " | 2.0") << content;
  EXPECT_EQ(load(last_rows[0].first, {.arguments = {{"time_col", "WEEK"}}}).back(),
            "2024-12-30 | 2.0");
}

TEST(InputTable, TotalsOfLongerPeriodsAndASecondTableAreLeftOut) {
  const std::string months = "202411,1\n202412,2\n202501,3\n202502,4\n";
  for (const std::string& content :
       {",y\n" + months + "\nAnnual totals\n,y\n2024,3\n2025,7\n",
        "m,y\n" + months +
            "\nEqual weights, 2024 on\nm,y\n202411,5\n202412,6\n202501,7\n202502,8\n",
        "m,y\n" + months + "m,cost\n202411,5\n202412,6\n",
        std::string("Title,A rate\nUnit,%\n2024,3\n2024 Q4,3\n2024 NOV,1\n2024 DEC,2\n2025 "
                    "JAN,3\n2025 FEB,4\n")}) {
    EXPECT_THAT(load(content), ElementsAre("2024-11-01 | 1.0", "2024-12-01 | 2.0",
                                           "2025-01-01 | 3.0", "2025-02-01 | 4.0"))
        << content;
  }
  // Two exports, of which the second repeats the first and goes on.
  EXPECT_EQ(load("m,y\n" + months + "Export\nm,y\n" + months + "202503,5\n").back(),
            "2025-03-01 | 5.0");
}

TEST(InputTable, OtherSeriesAreNeitherTotalsNorASecondTable) {
  EXPECT_EQ(
      load("id,t,y\nD,2025-01-02,1\nD,2025-01-03,1\nD,2025-01-04,1\nM,2025-01,9\nM,2025-02,9\n")
          .size(),
      5);
  EXPECT_EQ(load("id,t,y\nA,1,1\nA,2,1\nTotal,,2\nA,1,5\nC,1,3\nC,2,3\n").size(), 5);
  EXPECT_THAT(refusal_of("Country,2022,2023,2024\nA,1,2,3\nCountry,2015,2016,2017\nC,7,8,9\n"),
              HasSubstr("a second table"));
}

TEST(InputTable, ALabelThatIsWrittenOnceCountsForTheRowsBelowIt) {
  const std::vector<std::pair<std::string, std::string>> outlines = {
      {"store,t,y\n7,1,1\n,2,2\n8,1,3\n,2,4\n", "store,t,y\n7,1,1\n7,2,2\n8,1,3\n8,2,4\n"},
      {"Year,Month,y\n2024,Nov,1\n,Dec,2\n2025,Jan,3\n,Feb,4\nSource: the till\n",
       "m,y\n2024-11,1\n2024-12,2\n2025-01,3\n2025-02,4\n"},
      {"date,hour,y\n2025-01-13,22,1\n,23,2\n2025-01-14,0,3\n,1,4\n",
       "t,y\n2025-01-13 22:00,1\n2025-01-13 23:00,2\n2025-01-14 00:00,3\n2025-01-14 01:00,4\n"},
      {"store,sku,2022,2023,2024\nA,x,1,2,3\n,y,4,5,6\nB,x,7,8,9\n,y,1,2,3\n",
       "store,sku,2022,2023,2024\nA,x,1,2,3\nA,y,4,5,6\nB,x,7,8,9\nB,y,1,2,3\n"},
      {"Year,Month,y\n2024,Nov,1\n,Dec,2\n,Total,3\n2025,,\n,Jan,3\n,Feb,4\n,,10\n",
       "m,y\n2024-11,1\n2024-12,2\n2025-01,3\n2025-02,4\n"},
      {"store,promo,t,y\nA,tv,1,1\n,,2,2\n,tv,3,3\n", "store,t,y\nA,1,1\nA,2,2\nA,3,3\n"},
      {"date,sku,y\n2025-01-13,a,1\n,b,2\n,Total,3\n2025-01-14,a,3\n,b,4\n,Grand total,10\n",
       "date,sku,y\n2025-01-13,a,1\n2025-01-13,b,2\n2025-01-14,a,3\n2025-01-14,b,4\n"},
      {"store,sku,t,y\nA,x,1,1\n,,2,2\n,y,1,3\n,,2,4\nB,x,1,5\n,,2,6\n",
       "store,sku,t,y\nA,x,1,1\nA,x,2,2\nA,y,1,3\nA,y,2,4\nB,x,1,5\nB,x,2,6\n"}};
  for (const auto& [outline, clean] : outlines) EXPECT_EQ(load(outline), load(clean)) << outline;
  EXPECT_THAT(
      load("store,t,y\nA,1,1\n,2,2\n,3,3\nA Total,,6\nB,1,4\n,2,5\nPage 2\nstore,t,y\n,3,6\n"),
      ElementsAre("1 | 1.0 | A", "2 | 2.0 | A", "3 | 3.0 | A", "1 | 4.0 | B", "2 | 5.0 | B",
                  "3 | 6.0 | B"));
}

TEST(InputTable, OtherEmptyCellsStayEmpty) {
  const FileOptions by_region{.lists = {{"id_cols", {"region"}}}};
  for (const char* rows :
       {"a,1,1\n,1,2\na,2,3\n,2,4\n", "a,2,1\nb,2,2\nc,2,3\n,2,4\n", ",1,1\na,1,2\n,2,4\n"})
    EXPECT_EQ(load(formatted("region,t,y\n{}", rows), by_region).back(), "2 | 4.0 | NULL") << rows;
  EXPECT_EQ(load("meter,t,n\n5,1,1\n,2,1\n", {.arguments = {{"value_col", "meter"}}}).back(),
            "2 | NULL");
  EXPECT_EQ(load("y,t,sky\nNA,1,sun\n,2,sun\n5,3,sun\n,4,sun\n").back(), "4 | NULL");
  EXPECT_EQ(load("y,t,sky\n5,1,sun\n,2,sun\n").back(), "2 | NULL");
  EXPECT_EQ(
      load("promo,t,y\ntv,1,1\n,2,2\n", {.lists = {{"future_covariate_cols", {"promo"}}}}).back(),
      "2 | 2.0 | NULL");
}

TEST(InputTable, TablesSideBySideNeedTheirOwnTime) {
  const std::string tables =
      "date,sales,,date,returns\n2025-01-13,1,,2025-01-15,3\n2025-01-14,2,,2025-01-16,4\n";
  EXPECT_THAT(refusal_of(tables, {.arguments = {{"value_col", "returns"}}}),
              HasSubstr("side by side, with the times 'date' and 'date_4'"));
  EXPECT_EQ(load(tables, {.arguments = {{"time_col", "date_4"}, {"value_col", "returns"}}}).back(),
            "2025-01-16 | 4.0");
  for (const char* header : {"year,y,,year,b", "t,y,,t.1,b"})
    EXPECT_THAT(refusal_of(formatted("{}\n2000,1,,2010,2\n", header)), HasSubstr("side by side"));
  EXPECT_THAT(load("date,y,date\n2025-01-13,1,2025-01-13\n"), ElementsAre("2025-01-13 | 1.0"));
}

TEST(InputTable, AFiscalYearNeedsBothOfItsYears) {
  const std::string header = "Year,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Jan,Feb,Mar\n";
  const std::string values = ",1,2,3,4,5,6,7,8,9,10,11,12\n";
  EXPECT_EQ(load(header + "2023-24" + values + "2024-25" + values).back(), "2025-03-01 | 12.0");
  EXPECT_THAT(refusal_of(header + "2023" + values + "2024" + values),
              HasSubstr("runs from Apr to Mar"));
}

TEST(InputTable, APartOfTheTimeIsNeverGuessedToBeAKey) {
  const FileOptions options{.arguments = {{"time_col", "t"}, {"value_col", "y"}}};
  for (const char* name : {"Fiscal Year", "SETTLEMENT_PERIOD"}) {
    EXPECT_THAT(refusal_of(formatted("t,{},y\n1,1,5\n1,2,5\n2,1,5\n2,2,5\n", name), options),
                HasSubstr("looks like a part of the time"));
  }
  EXPECT_EQ(load("Year,CA,MO\n2023,70,3\n2024,80,4\n", {.arguments = {{"value_col", "CA"}}}).back(),
            "2024 | 80.0");
}

TEST(InputTable, ReadsPublishersMarks) {
  for (const char* mark : {"#DIV/0!", "***", ":", "..", "\u2026", "x", "[c]", "(D)", "ND", "n/e",
                           "Not Available", "-99.99", "-9999"})
    EXPECT_EQ(load(formatted("t,y\n1,5\n2,-7\n3,{}\n", mark)).back(), "3 | NULL") << mark;
  for (const char* mark : {"<1", "0.5 p", "0.5 bd", "0.5*", "0.5[r]", ">0.5"})
    EXPECT_EQ(load(formatted("t,y\n1,5\n2,7\n3,{}\n", mark)).back(), "3 | 0.5") << mark;
  EXPECT_EQ(load("t,y\n1,5\n2,-700\n3,-999\n").back(), "3 | -999.0");
}

TEST(InputTable, AColumnIsFoundInAnyCaseAndUnicodeForm) {
  for (const char* name : {"größe", "GRÖßE", "Gro\u0308ße", " Größe"}) {
    EXPECT_THAT(load("t,Größe,price\n1,2,3\n", {.arguments = {{"value_col", name}}}),
                ElementsAre("1 | 2.0"));
  }
}

TEST(InputTable, KeysStayText) {
  EXPECT_THAT(load("code,t,y\n007,1,1\n7,1,2\nNA,1,3\n,1,4\n", {.lists = {{"id_cols", {"CODE"}}}}),
              ElementsAre("1 | 1.0 | 007", "1 | 2.0 | 7", "1 | 3.0 | NA", "1 | 4.0 | NULL"));
}

TEST(InputTable, AKeyIsWhatTellsRowsOfOneTimeApart) {
  EXPECT_THAT(load("sky,town,t,y\nrain,a,1,1\nrain,b,1,2\nsun,a,2,3\nrain,b,2,4\n"),
              ElementsAre("1 | 1.0 | a", "1 | 2.0 | b", "2 | 3.0 | a", "2 | 4.0 | b"));
}

}  // namespace
}  // namespace ainode::test
