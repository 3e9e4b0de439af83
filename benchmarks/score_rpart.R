# Print the held-out accuracy and mean size of rpart, pruned to its least ten-fold error.
# Usage: Rscript score_rpart.R TABLE.arff, whose first column gives each row's fold.

if (!requireNamespace("rpart", quietly = TRUE)) {
  cat("no R package rpart")
  quit(status = 3)
}
data <- read.csv(commandArgs(trailingOnly = TRUE)[1],
  header = FALSE, comment.char = "@", na.strings = "?", stringsAsFactors = TRUE
)
folds <- data[[1]]
data <- data[-1]
names(data)[ncol(data)] <- "label"

set.seed(0)
scores <- sapply(unique(folds), function(fold) {
  test <- data[folds == fold, ]
  full <- rpart::rpart(label ~ ., data[folds != fold, ],
    method = "class", cp = 0, minsplit = 5, minbucket = 2, xval = 10
  )
  tree <- rpart::prune(full, cp = full$cptable[which.min(full$cptable[, "xerror"]), "CP"])
  given <- as.character(predict(tree, test, type = "class"))
  c(sum(given == as.character(test$label)), sum(tree$frame$var != "<leaf>"))
})
cat(sum(scores[1, ]) / nrow(data), mean(scores[2, ]), "\n")
