#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/os/file.h"
#include "ainode/node/registry/built_in.h"

namespace ainode {

// The models that a node knows: the built-in ones, and those that users added. An added model is a
// folder, which is filled as a Draft and then appears, or goes, by one rename. So any number of
// processes may use a catalogue at once and be killed at any moment. Nothing is cached.
class Catalogue {
 public:
  // A hidden folder for a model's files until they are whole. It is removed with this object, or
  // after a crash by the catalogue's next change.
  class Draft {
   public:
    explicit Draft(const Catalogue& catalogue);
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    std::string folder() const { return path_ + "/model"; }

   private:
    std::string path_;
    std::optional<File> lock_;
  };

  // With the built-in models only.
  Catalogue() = default;
  explicit Catalogue(std::string folder) : folder_(std::move(folder)) {}
  // The catalogue in $AINODE_HOME, if there is one. It also makes that folder private to this user.
  static Catalogue own();

  // The built-in ones first.
  std::vector<std::string> ids() const;
  // Looks up "id", or "id@revision" with at least seven digits of the revision. Throws an Error: of
  // kUnknownModel with the models there are, or another for an entry that is damaged.
  CatalogueEntry find(std::string_view name) const;
  // An added model hides a built-in one, since a later version may come to use its id.
  bool has_added(std::string_view id) const;
  std::string folder_of(std::string_view id) const;

  // `draft` has the entry's files, if it is kStored, and they are on the disk. Returns false if the
  // id is taken.
  bool add(const CatalogueEntry& entry, const Draft& draft) const;
  // Throws an Error for a model that is built in or unknown.
  void require_added(std::string_view id) const;
  void remove(std::string_view id) const;

 private:
  [[noreturn]] void fail_unknown(std::string_view name) const;
  std::string drafts_folder() const { return folder_ + "/.drafts"; }
  void remove_abandoned_drafts() const;

  std::string folder_;
};

}  // namespace ainode
