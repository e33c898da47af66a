# Loads this export, and fits a first mixed model. Save your own work under another name.
# Run `Rscript load_tables.R`, or in R: source("load_tables.R", chdir = TRUE)

script <- gsub("~+~", " ", sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)), fixed = TRUE)
folder <- if (file.exists("data_dictionary.csv")) "." else dirname(script)
dictionary <- read.csv(file.path(folder, "data_dictionary.csv"), colClasses = "character", encoding = "UTF-8")

read_table <- function(name) {
  types <- dictionary$type[dictionary$table == name]
  path <- setNames(file.path(folder, paste0(name, c(".csv", ".xlsx", ".parquet"))), c("csv", "xlsx", "parquet"))
  if (file.exists(path["csv"])) {
    classes <- ifelse(types %in% c("numeric", "logical"), types, "character") # so that 007 stays 007
    rows <- read.csv(path["csv"], colClasses = classes, na.strings = "", check.names = FALSE, encoding = "UTF-8")
    rows[types == "text"] <- lapply(rows[types == "text"], sub, pattern = "^'(\\s*[-=+@])", replacement = "\\1")
  } else if (file.exists(path["xlsx"])) { # install.packages("readxl")
    sheets <- setdiff(readxl::excel_sheets(path["xlsx"]), "about")
    read <- function(sheet) readxl::read_xlsx(path["xlsx"], sheet, col_types = sub("time", "text", types), trim_ws = FALSE)
    rows <- do.call(rbind, lapply(sheets, read))
  } else { # install.packages("nanoparquet")
    rows <- nanoparquet::read_parquet(path["parquet"])
  }
  rows <- as.data.frame(rows)
  rows[types == "date"] <- lapply(rows[types == "date"], as.Date)
  rows[types == "time"] <- lapply(rows[types == "time"], as.POSIXct, tz = "UTC", format = "%Y-%m-%dT%H:%M:%OS")
  rows
}
tables <- sapply(unique(dictionary$table), read_table, simplify = FALSE) # such as tables$daily

# What to model, from the first of these tables that has several rows for each of several families.
period <- quote(ifelse(in_daytime %in% FALSE, NA, 100 * household_high_share))
segment <- quote(ifelse(excluded | overlap, NA, 100 * (chaos_level == 3 & !infant_cry)))
outcomes <- list(
  daily = quote(ifelse(included, 100 * household_high_share, NA)),
  hourly = period, five_minutes = period, minutes = period, segments = segment, joined = segment,
  tags = quote(ifelse(excluded | overlap, NA, adult_speech)),
  episodes = quote(ifelse(overlap, NA, log(high_s))),
  labels = quote(match(ifelse(task == "chaos" & queue == "random", label, NA), 0:3) - 1)
)
model <- NULL
for (name in intersect(names(outcomes), names(tables))) {
  rows <- tables[[name]]
  rows$outcome <- as.numeric(eval(outcomes[[name]], rows))
  rows <- rows[!is.na(rows$outcome), ]
  families <- length(unique(rows$family))
  if (families < 2 || nrow(rows) < families + 2 || all(rows$outcome == ave(rows$outcome, rows$family))) next
  by_age <- !anyNA(rows$age_months) && length(unique(rows$age_months)) > 1
  fixed <- if (by_age) outcome ~ age_months else outcome ~ 1 # add attributes here, such as + family_arm
  random <- if (name == "daily") ~ 1 | family else ~ 1 | family / session
  model <- nlme::lme(fixed, rows, random, control = list(opt = "optim", returnObject = TRUE))
  cat("From", name, "with outcome =", deparse(outcomes[[name]], 200), "\n\n")
  print(summary(model))
  break
}
if (is.null(model)) cat("The tables are loaded. A mixed model needs several days or hours of several families.\n")
