// Renders a picture without a window, and writes it to the PPM file that is named.
// The shaders are compiled in, and the pipeline layout comes from their reflection.
#include "gpu.h"
#include "shaders.h"

namespace {

constexpr uint32_t width = 640, height = 320;

struct Pipeline {
	VkDescriptorSetLayout set_layout;
	VkPipelineLayout layout;
	VkPipeline pipeline;
};

Pipeline create_pipeline(const Gpu& gpu, VkRenderPass pass, std::initializer_list<const shaders::EntryPoint*> entries) {
	std::vector<VkPipelineShaderStageCreateInfo> stages;
	std::vector<VkDescriptorSetLayoutBinding> bindings; // these shaders share none, and use only set 0
	std::vector<VkPushConstantRange> ranges;
	for (const shaders::EntryPoint* entry : entries) {
		const auto flag = VkShaderStageFlagBits(entry->stage);
		for (const shaders::Binding& b : entry->bindings)
			bindings.push_back({b.binding, VkDescriptorType(b.type), b.count, VkShaderStageFlags(flag), nullptr});
		if (entry->push_constants.size > 0)
			ranges.push_back({VkShaderStageFlags(flag), entry->push_constants.offset, entry->push_constants.size});

		const std::vector<uint32_t> code = entry->code();
		auto module = make<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
		module.codeSize = 4 * code.size();
		module.pCode = code.data();
		stages.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, flag,
		                  gpu.create(vkCreateShaderModule, module), entry->name, nullptr});
	}

	Pipeline p{};
	p.set_layout = gpu.create(vkCreateDescriptorSetLayout,
		{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, uint32_t(bindings.size()), bindings.data()});
	p.layout = gpu.create(vkCreatePipelineLayout,
		{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &p.set_layout, uint32_t(ranges.size()), ranges.data()});
	p.pipeline = gpu.create_pipeline(pass, p.layout, stages, {width, height});
	return p;
}

} // namespace

int main(int argc, char** argv) {
	if (argc != 2) return std::fputs("usage: picture OUT.ppm\n", stderr), 2;
	const Gpu gpu;
	const Target target = gpu.create_target({width, height});
	const Pipeline p = create_pipeline(gpu, target.pass,
		{&shaders::scene_vert, &shaders::spheres_frag(shaders::SpheresFragFloor::Checked, /*shadows=*/true)});

	const float spheres[3][8] = {
		{-2.3f, 1, 0.5f, 1, 0.9f, 0.1f, 0.1f, 1},
		{0, 1, 0, 1, 0.1f, 0.8f, 0.2f, 1},
		{2.3f, 1, 0.5f, 1, 0.1f, 0.2f, 0.9f, 1},
	};
	const VkDescriptorSet set = gpu.create_uniforms(p.set_layout, shaders::spheres_frag({}, true).bindings[0].binding, spheres, sizeof spheres);
	const float aspect = float(width) / height;
	const uint8_t* pixels = gpu.render(target, [&](VkCommandBuffer commands) {
		vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, p.pipeline);
		vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, p.layout, 0, 1, &set, 0, nullptr);
		vkCmdPushConstants(commands, p.layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof aspect, &aspect);
		vkCmdDraw(commands, 3, 1, 0, 0);
	});

	std::FILE* file = std::fopen(argv[1], "wb");
	if (!file) return std::perror(argv[1]), 1;
	std::fprintf(file, "P6\n%u %u\n255\n", width, height);
	for (uint32_t i = 0; i < width * height; i++) std::fwrite(pixels + 4 * i, 1, 3, file);
	return std::fclose(file) == 0 ? 0 : 1;
}
